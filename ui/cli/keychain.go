package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/charmbracelet/huh"
	"github.com/spf13/cobra"

	"tapdeck/internal/keychain"
	"tapdeck/sources/config"
)

func newKeychainCommand(p *program) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keychain",
		Short: "Keep a secret in the system's keychain, for ${keychain:NAME} in the config",
		Args:  noArguments,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "set NAME",
		Short: "Store or replace a secret, typed on a terminal or else read from stdin",
		Args:  oneArgument("a name for the secret"),
		RunE:  func(cmd *cobra.Command, args []string) error { return runKeychainSet(cmd.Context(), p, args[0]) },
	}, &cobra.Command{
		Use:   "delete NAME",
		Short: "Remove a secret",
		Args:  oneArgument("a name for the secret"),
		RunE:  func(_ *cobra.Command, args []string) error { return keychainError(args[0], keychain.Delete(args[0])) },
	})
	return cmd
}

func runKeychainSet(ctx context.Context, p *program, name string) error {
	secret, err := readSecret(ctx, p)
	if err != nil {
		return err
	}
	if err := keychain.Set(name, secret); err != nil {
		return keychainError(name, err)
	}
	_, err = fmt.Fprintf(p.Out, "Stored. In the config, write \"%s\".\n", config.KeychainReference(name))
	return err
}

func readSecret(ctx context.Context, p *program) (secret string, err error) {
	const mostBytes = 64 << 10
	switch {
	case p.onTerminal():
		err = runForm(ctx, huh.NewGroup(huh.NewInput().Title("The secret").EchoMode(huh.EchoModePassword).Value(&secret)))
	case isTerminal(p.In):
		err = usagef("the secret would show as you type it; pipe it in, or do not redirect the output")
	default:
		var piped []byte
		piped, err = io.ReadAll(io.LimitReader(p.In, mostBytes+1))
		if len(piped) > mostBytes {
			err = usageError{keychain.ErrTooLong}
		}
		secret = strings.TrimPrefix(string(piped), "\ufeff") // PowerShell may send a byte order mark.
	}
	secret = strings.TrimSpace(secret)
	if err == nil && secret == "" {
		err = usagef("the secret is empty, so nothing was stored; type it or pipe it in")
	}
	return secret, err
}

func keychainError(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, keychain.ErrUnavailable):
		return fmt.Errorf("%w; in the config, use ${NAME} of an environment variable, or the secret itself", err)
	default:
		return usagef("%.100q: %w", name, err)
	}
}
