package cli

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"tapdeck/internal/keychain"
	"tapdeck/sources/config"
	"tapdeck/sources/marketo"
)

func draftWith(secret string) *draft {
	d := newDraft(marketo.Connector)
	copy(d.answers, []string{"http://127.0.0.1:1", "id", secret})
	return d
}

func TestSetUpKeepsEachConfigsSecretWhereItIsTold(t *testing.T) {
	keyring.MockInit()
	t.Setenv("MARKETO_CLIENT_SECRET", "")
	t.Setenv("MARKETO_CLIENT_SECRET_2", "")
	for _, variable := range []string{"HOME", "XDG_CONFIG_HOME", "AppData"} {
		t.Setenv(variable, t.TempDir())
	}
	for _, c := range []struct {
		where        keeping
		secret, want string
	}{
		{inKeychain, " hush-1 ", `"${keychain:marketo_client_secret-`}, {inKeychain, "hush-2", `"${keychain:marketo_client_secret-`},
		{inEnvironment, "hush-3", `"${MARKETO_CLIENT_SECRET}"`},
		{inEnvironment, "hush-5", `"${MARKETO_CLIENT_SECRET_2}"`}, {inPrivateFile, "hush-6", `"${private:marketo_client_secret-`},
		{inKeychain, "${MARKETO_CLIENT_SECRET}", `"${MARKETO_CLIENT_SECRET}"`},
	} {
		e := draftWith(c.secret).entry()
		_, kept := keep(typedSecrets(e), c.where)
		if _, err := config.Parse([]byte(configOf(nil, e)), ".", connectors); errors.Join(kept, err) != nil || !strings.Contains(e.yaml(), "client_secret: "+c.want) {
			t.Errorf("%+v: %v, %v in\n%s", c, kept, err, e.yaml())
		}
	}
	names, _ := keyring.ListUsers("tapdeck")
	stored := map[string]bool{}
	for _, name := range names {
		secret, _ := keyring.Get("tapdeck", name)
		stored[secret] = true
	}
	if len(stored) != 2 || !stored["hush-1"] || !stored["hush-2"] || os.Getenv("MARKETO_CLIENT_SECRET") != "hush-3" {
		t.Errorf("the keychain has %v", stored)
	}
}

func TestSetUpWithoutAKeychainStillHasTheSecret(t *testing.T) {
	keyring.MockInitWithError(errors.New("no bus"))
	e := draftWith("hush").entry()
	if _, err := keep(typedSecrets(e), inKeychain); !errors.Is(err, keychain.ErrUnavailable) || len(typedSecrets(e)) != 1 {
		t.Errorf("%v, and\n%s", err, e.yaml())
	}
}

func TestAProbedAPIsSecretCanGoToTheKeychainToo(t *testing.T) {
	keyring.MockInit()
	e := draftedEntry("sources:\n  a:\n    b: ${A_TOKEN} ${OWN} # why\n", map[string]string{"A_TOKEN": `hu"sh: #`})
	if e.yaml() != "a:\n  b: \"hu\\\"sh: # ${OWN}\" # why\n" {
		t.Error(e.yaml())
	}
	_, err := keep(typedSecrets(e), inKeychain)
	if names, _ := keyring.ListUsers("tapdeck"); err != nil || len(names) != 1 || e.yaml() != "a:\n  b: \"${keychain:"+names[0]+"} ${OWN}\" # why\n" {
		t.Errorf("%v, %v: %s", err, names, e.yaml())
	}
}
