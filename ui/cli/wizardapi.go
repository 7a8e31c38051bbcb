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
	restdraft "tapdeck/sources/rest/draft"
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
		var drafted rest.Draft
		var failure error
		if err := w.wait(ctx, "Probing", func(ctx context.Context, _ io.Writer, log *slog.Logger) { drafted, failure = probe(ctx, log) }); err != nil {
			return entry{}, err
		}
		if failure != nil {
			w.showFailure(failure)
			continue
		}
		unfinished, e := showDraftFindings(w.out, drafted, nil), draftedEntry(drafted.YAML, drafted.Typed)
		if unfinished != nil && w.taken != nil {
			w.showFailure(errors.New("this cannot be added as it is; change the request, or have tapdeck probe print a config to finish by hand"))
			continue
		}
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

var curlCommand = regexp.MustCompile(`^(\$ )?curl(\.exe)?\s`)

// requestAt takes a curl command too, as one may be pasted where an address is asked for.
func requestAt(address string) (rest.Request, error) {
	if curlCommand.MatchString(address) {
		return restdraft.CurlRequest(address)
	}
	return rest.Request{Address: address}, required(address)
}

func (w *wizard) askForAddress(ctx context.Context) (entry, error) {
	var auth signIn
	address := newPasteField("Address of a list", "Such as https://git.example.com/api/v1/repos/acme/site/issues")
	return w.askForRequest(ctx, address, requestAt, &auth)
}

func (w *wizard) askForCurl(ctx context.Context) (entry, error) {
	command := newPasteField("Paste a curl command that lists records", "From a browser's \"copy as cURL\", or a vendor's page. It is masked, as it may\nhold a credential, and it is never run.")
	return w.askForRequest(ctx, command, restdraft.CurlRequest, nil)
}

// askForRequest asks for a header too, if auth is set.
func (w *wizard) askForRequest(ctx context.Context, field *pasteField, read func(string) (rest.Request, error), auth *signIn) (entry, error) {
	texts := func(r rest.Request) []string { return append([]string{r.Address, r.User, r.Body}, r.Headers...) }
	field.checkedBy(func(text string) error {
		request, err := read(text)
		if err == nil && len(unsetIn(texts(request)...)) == 0 { // Those are asked for next.
			_, err = request.Target()
		}
		return err
	})
	return w.askForAPI(ctx, func() (probing, error) {
		fields := []huh.Field{field}
		if auth != nil {
			fields = append(fields, auth.field())
		}
		if err := runForm(ctx, huh.NewGroup(fields...).Title("Any JSON API")); err != nil {
			return nil, err
		}
		request, _ := read(field.text()) // The field has checked it.
		if auth != nil {
			request.Headers = append(request.Headers, auth.headers()...)
		}
		return func(ctx context.Context, log *slog.Logger) (rest.Draft, error) {
			target, err := request.Target()
			if err != nil {
				return rest.Draft{}, err
			}
			return rest.Probe(ctx, target, log, w.clock)
		}, w.askForVariables(ctx, texts(request)...)
	})
}
