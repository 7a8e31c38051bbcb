package cli

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	"tapdeck/internal/keychain"
	"tapdeck/sources/marketo"
	"tapdeck/sources/rest"
)

func draftWith(secret string) *draft {
	d := newDraft(marketo.Connector)
	copy(d.answers, []string{"http://127.0.0.1:1", "id", secret})
	return d
}

func TestSetUpKeepsEachConfigsSecretWhereItIsTold(t *testing.T) {
	keyring.MockInit()
	t.Setenv("MARKETO_CLIENT_SECRET", "")
	for _, c := range []struct {
		where        keeping
		secret, want string
	}{
		{inKeychain, " hush-1 ", `"${keychain:marketo_client_secret-`}, {inKeychain, "hush-2", `"${keychain:marketo_client_secret-`},
		{inEnvironment, "hush-3", `"${MARKETO_CLIENT_SECRET}"`}, {inConfig, "hush-4", `"hush-4"`},
		{inKeychain, "${MARKETO_CLIENT_SECRET}", `"${MARKETO_CLIENT_SECRET}"`},
	} {
		d := draftWith(c.secret)
		kept := keep(io.Discard, typedSecrets(d.entry()), c.where)
		if _, err := d.parse(); errors.Join(kept, err) != nil || !strings.Contains(d.yaml(), "client_secret: "+c.want) {
			t.Errorf("%+v: %v, %v in\n%s", c, kept, err, d.yaml())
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
	d := draftWith("hush")
	if err := keep(io.Discard, typedSecrets(d.entry()), inKeychain); !errors.Is(err, keychain.ErrUnavailable) || len(typedSecrets(d.entry())) != 1 {
		t.Errorf("%v, and\n%s", err, d.yaml())
	}
}

func TestAProbedAPIsSecretCanGoToTheKeychainToo(t *testing.T) {
	keyring.MockInit()
	e := probedEntry(rest.Draft{YAML: "sources:\n  a: ${A_TOKEN} ${OWN}", PrivateYAML: "sources:\n  a: hush ${OWN}", Typed: map[string]string{"A_TOKEN": "hush"}})
	if e.yaml() != "  a: hush ${OWN}" {
		t.Error(e.yaml())
	}
	err := keep(io.Discard, typedSecrets(e), inKeychain)
	if names, _ := keyring.ListUsers("tapdeck"); err != nil || len(names) != 1 || e.yaml() != "  a: ${keychain:"+names[0]+"} ${OWN}" {
		t.Errorf("%v, %v: %s", err, names, e.yaml())
	}
}
