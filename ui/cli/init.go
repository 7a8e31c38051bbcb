package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"tapdeck/sources/config"
)

func newInitCommand(p *program) *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write a config: by asking on a terminal, or else as an example to edit",
		Args:  noArguments,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return runInit(cmd.Context(), p)
		},
	}
}

func runInit(ctx context.Context, p *program) error {
	path := cmp.Or(p.configFlag, config.FileName)
	if _, err := os.Lstat(path); err == nil {
		return usagef("%s already exists and is left as it is; edit it, or name a new file with --config", path)
	}
	if p.onTerminal() {
		return setUp(ctx, p, sameAccount{}, path)
	}
	zone := systemZone()
	if err := writeNew(path, bytes.Replace(p.ExampleConfig, []byte("# "+zoneLine(time.UTC)), []byte(zoneLine(zone)), 1)); err != nil {
		return err
	}
	_, err := fmt.Fprintf(p.Out, "Wrote %s, with this computer's time zone, %s. Fill in your sources, then run `tapdeck check`.\n", path, zone)
	return err
}

// writeNew never overwrites, and keeps the secrets from other users.
func writeNew(path string, content []byte) error {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	}
	if err == nil {
		_, err = file.Write(content)
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return usagef("cannot write the config: %v; check the folder and its permissions, or name another file with --config", err)
	}
	return nil
}

// setUp takes a new user from nothing to a first sync.
func setUp(ctx context.Context, p *program, same sameAccount, path string) error {
	chosen, err := askForSources(ctx, true)
	if err != nil {
		return err
	}
	if len(chosen) == 0 {
		return runDemo(ctx, p)
	}
	text, err := (&wizard{out: p.Out, clock: p.Clock, path: path}).askForConfig(ctx, chosen)
	if err != nil {
		return err
	}
	if err := writeNew(path, []byte(text)); err != nil {
		return err
	}
	readers := "only you"
	if runtime.GOOS == "windows" {
		readers = "anybody with access to its folder"
	}
	_, _ = fmt.Fprintf(p.Out, "Wrote %s, which %s can read.\n", path, readers)
	p.configFlag = path
	return runApp(ctx, p, same, nil)
}
