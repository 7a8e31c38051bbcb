package cli_test

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/zalando/go-keyring"

	pendosim "tapdeck/sources/pendo/sim"
	"tapdeck/sync/enginetest"
	"tapdeck/ui/cli"
)

func (d *desk) store(name, piped string) result {
	var out, errors sharedBuffer
	code := cli.Run(d.t.Context(), []string{"keychain", "set", name}, cli.System{In: strings.NewReader(piped), Out: &out, Err: &errors, Clock: d.clock})
	return result{t: d.t, code: code, out: out.String(), errors: errors.String()}
}

func TestASecretInTheKeychainIsUsedAndNeverShown(t *testing.T) {
	keyring.MockInit()
	d := newDesk(t)
	config := strings.Replace(d.pendoConfig(), pendosim.IntegrationKey, "${keychain:pendo.key}", 1)
	d.configure(config)
	d.run("sync").fails(2, "integration_key", "`tapdeck keychain set pendo.key`")
	d.store("pendo.key", "the-old-key").succeeds()
	d.run("check").fails(1)
	enginetest.WantWords(t, d.store("pendo.key", "\ufeff"+pendosim.IntegrationKey+"\r\n").succeeds().out, "${keychain:pendo.key}")
	log, report := d.run("sync", "--log-level", "debug").succeeds().errors, d.run("report").succeeds().out
	enginetest.WantWords(t, report, "(from the keychain)")
	file, _ := os.ReadFile(d.path("tapdeck.db"))

	d.configure(config + "    max_retries: ${keychain:pendo.key}\n")
	misplaced := d.run("sync")
	misplaced.fails(2, "max_retries")
	if strings.Contains(log+report+string(file)+misplaced.errors, pendosim.IntegrationKey) {
		t.Error("the secret got out")
	}

	d.run("keychain", "delete", "pendo.key").succeeds()
	d.run("keychain", "delete", "pendo.key").fails(2, "no such secret")
	d.run("sync").fails(2, "not in the keychain")
	d.store("a name", "x").fails(2, "letters, digits")
	d.store("empty", " \n").fails(2, "empty")
	d.store("long", strings.Repeat("x", 70_000)).fails(2, "too long")
	d.run("keychain", "sett").fails(2, "sett")
}

func TestATapThatRepeatsASecretFromTheKeychainIsRedacted(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the tap is a shell script")
	}
	keyring.MockInit()
	d := newDesk(t)
	d.store("plain", "hush-hush").succeeds()
	d.configure(`sources: {app: {type: singer, command: [sh, -c, 'echo "CRITICAL bad $0" >&2; exit 1', "${keychain:plain}"]}}`)
	d.run("sync").fails(1, "bad REDACTED")
}

func TestAMachineWithoutAKeychainIsToldTheOtherWays(t *testing.T) {
	keyring.MockInitWithError(errors.New("no bus"))
	d := newDesk(t)
	d.run("sync").succeeds()
	d.configure(strings.Replace(d.pendoConfig(), pendosim.IntegrationKey, "${keychain:absent}", 1))
	d.run("sync").fails(2, "integration_key", "has no keychain", "no bus", "environment variable")
	d.store("absent", "x").fails(1, "has no keychain", "environment variable")
	d.run("status").succeeds()
}
