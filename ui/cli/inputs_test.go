package cli_test

import (
	"errors"
	"os"
	"strings"
	"testing"

	"tapdeck/ui/cli"
)

func TestNoOutputReplacesAnInput(t *testing.T) {
	d := synced(t)
	d.configure(d.pendoConfig() + "  tap: {type: singer, command: [sh, tap.sh, --key=key.pem, '${keychain:none}'], config: tap.json, streams: [notes]}\n")
	for _, name := range []string{"tap.sh", "tap.json", "key.pem", "notes", "q.sql"} {
		d.write(name, "SELECT 1")
	}
	d.run("backup", d.path("other.db")).succeeds()
	names := []string{"tapdeck.yaml", "tapdeck.db", "tapdeck.db-journal", "tap.sh", "tap.json", "key.pem", "q.sql"}
	if errors.Join(os.Symlink("tapdeck.yaml", d.path("soft")), os.Link(d.path("tapdeck.yaml"), d.path("hard")), os.Symlink("tapdeck.db-journal", d.path("dangling")), os.Symlink(".", d.path("here"))) == nil {
		names = append(names, "soft", "hard", "dangling", "here/tapdeck.yaml", "here/tapdeck.db-journal")
	}
	for _, name := range names {
		path := d.path(name)
		before, _ := os.ReadFile(path)
		commands := [][]string{{"query", "-f", d.path("q.sql"), "--format", "csv", "--output"}, {"rolling", "-f", d.path("q.sql"), "--window", "2", "--db", d.path("other.db"), "--format", "csv", "--output"}}
		if name != "q.sql" {
			commands = append(commands, []string{"backup", "--force"}, []string{"report", "--output"})
		}
		for _, args := range commands {
			d.run(append(args, path)...).fails(2, "choose another file")
		}
		if after, _ := os.ReadFile(path); string(after) != string(before) {
			t.Errorf("%s was replaced", name)
		}
	}
	d.run("query", "SELECT 2", "--output", d.path("notes")).succeeds()
	d.configure(d.pendoConfig())
	d.run("extract", "guides", "--format", "csv", "--output", d.path("tapdeck.yaml")).fails(2, "the config itself")
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestOutputThatCannotBeWrittenFailsTheCommand(t *testing.T) {
	d := synced(t)
	for _, command := range []string{"streams", "check", "status", "plan", "report", "--help", "--version", "completion bash", "help sync"} {
		var log sharedBuffer
		args := append([]string{"--config", d.path("tapdeck.yaml")}, strings.Fields(command)...)
		if code := cli.Run(t.Context(), args, cli.System{In: strings.NewReader(""), Out: fullDisk{}, Err: &log, Clock: d.clock, Version: "1"}); code != 1 || !strings.Contains(log.String(), "no space left") {
			t.Errorf("%s exits %d: %s", command, code, log.String())
		}
	}
}
