package rest

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/secret"

	"tapdeck/internal/names"
	"tapdeck/internal/secretname"
	"tapdeck/sources"
)

var (
	reference = regexp.MustCompile(`\$\{(\w+)\}`)
	// A word may say what the variable is, as in "session=${ID}".
	alreadyConcealed = regexp.MustCompile(`^(([A-Za-z_-]+[ =]"?)?\$\{\w+\}"?[:;, ]*)+$`)
	notInName        = regexp.MustCompile(`\W+`)
)

// maybeSecret errs on the side of hiding a parameter.
func maybeSecret(name, text string) bool {
	return secretname.Possible(name) || secret.LooksRandom(text)
}

// variables stand for secrets. The names that are made up start with prefix.
type variables struct {
	prefix string
	known  []variable
}

type variable struct {
	name, value string
	// typed means that the user gave the value itself, and unset says where, unless the environment has it too.
	typed bool
	unset string
}

// adopt takes the variables that the user has named.
func (vs *variables) adopt(texts []string) error {
	for _, found := range reference.FindAllStringSubmatch(strings.Join(texts, " "), -1) {
		value, set := os.LookupEnv(found[1])
		if !set {
			return fmt.Errorf("the environment variable %s is not set; export it, and probe again", found[1])
		}
		vs.known = append(vs.known, variable{name: found[1], value: strings.TrimSpace(value)})
	}
	return nil
}

// conceal prefers the variable that the shell has taken the secret from.
func (vs *variables) conceal(secret, label, where string) string {
	const shortestRecognised = 8
	if secret == "" || alreadyConcealed.MatchString(secret) {
		return secret
	}
	v := variable{value: vs.fill(secret), typed: true}
	for _, entry := range slices.Sorted(slices.Values(os.Environ())) {
		if name, value, _ := strings.Cut(entry, "="); value == v.value && len(value) >= shortestRecognised && name != "_" && !notInName.MatchString(name) {
			v.name = name
			break
		}
	}
	base := strings.ToUpper(notInName.ReplaceAllString(vs.prefix+"_"+strings.TrimPrefix(names.SnakeCase(label), vs.prefix+"_"), ""))
	if base[0] <= '9' {
		base = "API_" + base
	}
	for name, n := base, 2; v.name == ""; name, n = fmt.Sprintf("%s_%d", base, n), n+1 {
		if value, set := os.LookupEnv(name); set && value == v.value {
			v.name = name
		} else if _, taken := vs.named(name); !set && !taken {
			v.name, v.unset = name, where
		}
	}
	vs.known = append(vs.known, v)
	return "${" + v.name + "}"
}

func (vs *variables) named(name string) (variable, bool) {
	if at := slices.IndexFunc(vs.known, func(v variable) bool { return v.name == name }); at >= 0 {
		return vs.known[at], true
	}
	return variable{}, false
}

func (vs *variables) replace(text string, chosen func(variable) bool) string {
	return reference.ReplaceAllStringFunc(text, func(found string) string {
		if v, known := vs.named(found[2 : len(found)-1]); known && chosen(v) {
			return v.value
		}
		return found
	})
}

func (vs *variables) fill(text string) string {
	return vs.replace(text, func(variable) bool { return true })
}

// reveal puts back the secrets that were typed.
func (vs *variables) reveal(text string) string {
	return vs.replace(text, func(v variable) bool { return v.typed })
}

func (vs *variables) filled(pairs []sources.Pair) (filled []sources.Pair) {
	for _, p := range pairs {
		pair := sources.Pair{Name: p.Name, Value: vs.fill(p.Value)}
		for _, found := range reference.FindAllString(p.Value, -1) {
			pair.Variables = append(pair.Variables, vs.fill(found))
		}
		filled = append(filled, pair)
	}
	return filled
}

func (vs *variables) unset() (described []string) {
	for _, v := range vs.known {
		if v.unset != "" {
			described = append(described, v.name+" to "+v.unset)
		}
	}
	return described
}

func (vs *variables) typed() map[string]string {
	secrets := map[string]string{}
	for _, v := range vs.known {
		if v.typed {
			secrets[v.name] = v.value
		}
	}
	return secrets
}
