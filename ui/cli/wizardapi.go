package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"regexp"
	"strings"

	"github.com/charmbracelet/huh"

	"tapdeck/sources/rest"
)

// probing is how an API is found out, once its forms are filled in.
type probing func(context.Context, *slog.Logger) (rest.Draft, error)

// askForAPI returns an API's entry once a probe has finished it and the user accepts its rows.
// ask returns nil to be called again.
func (w *wizard) askForAPI(ctx context.Context, ask func() (probing, error)) (entry, error) {
	for {
		probe, err := ask()
		if err != nil {
			return entry{}, err
		} else if probe == nil {
			continue
		}
		var draft rest.Draft
		var failure error
		if err := w.wait(ctx, "Probing", func(ctx context.Context, _ io.Writer, log *slog.Logger) { draft, failure = probe(ctx, log) }); err != nil {
			return entry{}, err
		}
		if failure != nil {
			w.showFailure(failure)
			continue
		}
		unfinished, e := showFindings(w.out, draft.Findings), draftedEntry(draft.YAML, draft.Typed)
		if e.name, err = w.askForName(ctx, e.name); err != nil {
			return entry{}, err
		}
		if accepted, err := w.acceptRows(ctx, e, unfinished); accepted || err != nil {
			return e, err
		}
	}
}

func required(text string) error {
	if text == "" {
		return errors.New("type or paste it, or leave with esc")
	}
	return nil
}

// signIn is the answer to the question for a header.
type signIn struct{ header string }

func (s *signIn) field() huh.Field {
	return huh.NewInput().Title("Header to sign in with, if any").Description("Such as Authorization: Bearer TOKEN; the token can be ${NAME} of an\nenvironment variable").
		EchoMode(huh.EchoModePassword).Value(&s.header).Validate(func(answer string) error {
		if name, value, _ := strings.Cut(answer, ":"); strings.TrimSpace(answer) != "" && (strings.TrimSpace(name) == "" || strings.TrimSpace(value) == "") {
			return errors.New(`write it as "Name: value"`)
		}
		return nil
	})
}

// A whole word such as $TOKEN is a variable, while a password may well have a $ in it.
var wholeVariable = regexp.MustCompile(`([\s:])\$([A-Z_][A-Z\d_]*)$`)

func (s *signIn) headers() []string {
	if header := strings.TrimSpace(s.header); header != "" {
		return []string{wholeVariable.ReplaceAllString(header, "$1$${$2}")}
	}
	return nil
}

func (w *wizard) askForAddress(ctx context.Context) (entry, error) {
	var auth signIn
	address := newPasteField("Address of a list", "Such as https://git.example.com/api/v1/repos/acme/site/issues").checkedBy(func(text string) error {
		if len(unsetIn(text)) > 0 {
			return nil // They are asked for next.
		}
		_, err := rest.NewTarget(text, nil)
		return err
	})
	return w.askForAPI(ctx, func() (probing, error) {
		if err := runForm(ctx, huh.NewGroup(address, auth.field()).Title("Any JSON API")); err != nil {
			return nil, err
		}
		return func(ctx context.Context, log *slog.Logger) (rest.Draft, error) {
			target, err := rest.NewTarget(address.text(), auth.headers())
			if err != nil {
				return rest.Draft{}, err
			}
			return rest.Probe(ctx, target, log, w.clock)
		}, w.askForVariables(ctx, append(auth.headers(), address.text())...)
	})
}
