package cli

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/charmbracelet/huh"

	"tapdeck/internal/keychain"
	"tapdeck/internal/show"
	"tapdeck/sources/config"
	"tapdeck/sources/rest"
)

// keeping is where set-up leaves the secrets that were typed.
type keeping int

const (
	inKeychain keeping = iota
	inConfig
	inEnvironment
)

// entry is a source's part of a new config, which is spelled once its secrets have their places.
type entry struct {
	secrets []typedSecret
	yaml    func() string
}

// typedSecret's answer is the secret itself, until a reference takes its place.
type typedSecret struct {
	name   string
	answer *string
}

func (d *draft) entry() entry {
	e := entry{yaml: d.yaml}
	for i, prompt := range d.prompts {
		if prompt.Secret {
			e.secrets = append(e.secrets, typedSecret{d.connector.Type + "_" + prompt.Key, &d.answers[i]})
		}
	}
	return e
}

func probedEntry(draft rest.Draft) (e entry) {
	for _, variable := range slices.Sorted(maps.Keys(draft.Typed)) {
		e.secrets = append(e.secrets, typedSecret{variable, new(draft.Typed[variable])})
	}
	e.yaml = func() string {
		text := draft.YAML
		for _, s := range e.secrets {
			text = strings.ReplaceAll(text, "${"+s.name+"}", *s.answer)
		}
		if len(typedSecrets(e)) > 0 { // They need quoting.
			text = draft.PrivateYAML
		}
		return strings.TrimPrefix(text, "sources:\n")
	}
	return e
}

// typedSecrets are those that would stand in the config as they are.
func typedSecrets(entries ...entry) (typed []typedSecret) {
	for _, e := range entries {
		for _, s := range e.secrets {
			if strings.TrimSpace(*s.answer) != "" && !config.HasReference(*s.answer) {
				typed = append(typed, s)
			}
		}
	}
	return typed
}

// askWhereToKeep leaves the keychain alone unless it is chosen, since even a look may ask to unlock it.
func (w wizard) askWhereToKeep(ctx context.Context, entries []entry) error {
	options := []huh.Option[keeping]{
		huh.NewOption("In the system's keychain", inKeychain),
		huh.NewOption("In the config file, as plain text", inConfig),
		huh.NewOption("In an environment variable, which I will set for later runs", inEnvironment),
	}
	where, advice := inKeychain, "A scheduled run can use the keychain only while it is unlocked."
	for len(typedSecrets(entries...)) > 0 {
		question := huh.NewSelect[keeping]().Title("Where should secrets be kept?").Description(advice).Options(options...).Value(&where)
		if err := runForm(ctx, huh.NewGroup(question)); err != nil {
			return err
		}
		err := keep(w.out, typedSecrets(entries...), where)
		if err == nil {
			break
		}
		where, advice = inConfig, show.Clean("That did not work: "+err.Error()+".")
	}
	return nil
}

// keep puts a reference in the place of each answer that it has moved.
func keep(out io.Writer, secrets []typedSecret, where keeping) error {
	for _, s := range secrets {
		switch secret := strings.TrimSpace(*s.answer); where {
		case inConfig:
		case inKeychain:
			// Another config's secret, for another account, must not be replaced.
			name := strings.ToLower(s.name + "-" + rand.Text()[:6])
			if err := keychain.Set(name, secret); err != nil {
				return err
			}
			*s.answer = config.KeychainReference(name)
			_, _ = fmt.Fprintf(out, "Stored %s in the keychain.\n", name)
		case inEnvironment:
			name := strings.ToUpper(s.name)
			if err := os.Setenv(name, secret); err != nil {
				return err
			}
			*s.answer = "${" + name + "}"
			_, _ = fmt.Fprintf(out, "Set %s before the next run.\n", name)
		}
	}
	return nil
}
