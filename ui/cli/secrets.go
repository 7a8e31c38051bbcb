package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/charmbracelet/huh"

	"tapdeck/internal/keychain"
	"tapdeck/internal/show"
	"tapdeck/sources/config"
)

// keeping is where set-up leaves the secrets that were typed.
type keeping int

const (
	inKeychain keeping = iota
	inPrivateFile
	inEnvironment
)

// typedSecrets are those that would stand in the config as they are.
func typedSecrets(entries ...entry) (typed []typedSecret) {
	for _, e := range entries {
		for _, s := range e.secrets {
			if !config.HasReference(*s.answer) && !slices.Contains(typed, s) {
				typed = append(typed, s)
			}
		}
	}
	return typed
}

// askWhereToKeep leaves the keychain alone unless it is chosen, since even a look may ask to unlock it.
func (w *wizard) askWhereToKeep(ctx context.Context, entries []entry) (notes []string, err error) {
	options := []huh.Option[keeping]{
		huh.NewOption("In the system's keychain", inKeychain),
		huh.NewOption("In a private file in my own config folder", inPrivateFile),
		huh.NewOption("In an environment variable, which I will set for later runs", inEnvironment),
	}
	where, advice := inKeychain, "A scheduled run can use the keychain only while it is unlocked."
	for len(typedSecrets(entries...)) > 0 {
		question := huh.NewSelect[keeping]().Title("Where should secrets be kept?").Description(advice).Options(options...).Value(&where)
		if err := runForm(ctx, huh.NewGroup(question)); err != nil {
			return nil, err
		}
		kept, err := keep(typedSecrets(entries...), where)
		notes = append(notes, kept...)
		if err == nil {
			break
		}
		where, advice = inPrivateFile, show.Clean("That did not work: "+err.Error()+".")
	}
	return notes, nil
}

// keep puts a reference in the place of each answer that it has moved, and says where it went.
func keep(secrets []typedSecret, where keeping) (notes []string, err error) {
	for _, s := range secrets {
		// Another config's secret, for another account, must not be replaced.
		name := strings.ToLower(s.name + "-" + rand.Text()[:6])
		var reference, note string
		switch where {
		case inKeychain:
			reference, note, err = config.KeychainReference(name), "Stored "+name+" in the keychain.", keychain.Set(name, *s.answer)
		case inPrivateFile:
			var path string
			reference, path, err = config.KeepPrivate(name, *s.answer)
			note = "Stored a secret in " + path + "."
		case inEnvironment:
			name = freeVariable(s)
			reference, note, err = "${"+name+"}", "Set "+name+" before the next run.", os.Setenv(name, *s.answer)
		}
		if err != nil {
			return notes, err
		}
		*s.answer, notes = reference, append(notes, note)
	}
	return notes, nil
}

// freeVariable leaves alone a variable that holds something else, such as another source's secret.
func freeVariable(s typedSecret) string {
	name := strings.ToUpper(s.name)
	for n := 2; os.Getenv(name) != "" && os.Getenv(name) != *s.answer; n++ {
		name = fmt.Sprintf("%s_%d", strings.ToUpper(s.name), n)
	}
	return name
}

var variableReference = regexp.MustCompile(`\$\{(\w+)\}`)

// unsetIn names the variables that texts need and the environment lacks.
func unsetIn(texts ...string) (unset []string) {
	for _, found := range variableReference.FindAllStringSubmatch(strings.Join(texts, " "), -1) {
		if _, set := os.LookupEnv(found[1]); !set && !slices.Contains(unset, found[1]) {
			unset = append(unset, found[1])
		}
	}
	return unset
}

// askForVariables asks for those that are not set, and again for those that it has asked for, as the answer may have been wrong.
func (w *wizard) askForVariables(ctx context.Context, texts ...string) error {
	earlier := map[string]*string{}
	w.variables = slices.DeleteFunc(w.variables, func(v typedSecret) bool {
		if !strings.Contains(strings.Join(texts, " "), "${"+v.name+"}") {
			return false
		}
		earlier[v.name] = v.answer
		return os.Unsetenv(v.name) == nil
	})
	for _, name := range unsetIn(texts...) {
		value := earlier[name]
		if value == nil {
			value = new("")
		}
		err := runForm(ctx, huh.NewGroup(huh.NewInput().Title("Value of $"+name).Description("That variable is not set. Its value is kept as a secret.").
			EchoMode(huh.EchoModePassword).Value(value).Validate(func(answer string) error {
			if strings.TrimSpace(answer) == "" {
				return errors.New("type or paste its value")
			}
			return nil
		})))
		if err != nil {
			return err
		}
		*value = strings.TrimSpace(*value)
		w.variables = append(w.variables, typedSecret{name, value})
		if err := os.Setenv(name, *value); err != nil {
			return err
		}
	}
	return nil
}

func (w *wizard) forgetVariables() {
	for _, v := range w.variables {
		_ = os.Unsetenv(v.name) // It fails only for a name that could not have been set.
	}
	w.variables = nil
}
