package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

func noArguments(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case cmd.HasSubCommands():
		return fmt.Errorf("%s has no command %.60q", cmd.Name(), args[0])
	case cmd.Flags().Lookup("stream") != nil:
		return fmt.Errorf("%s takes only flags, not %.60q; a stream goes after --stream", cmd.Name(), args[0])
	default:
		return fmt.Errorf("%s takes only flags, not %.60q", cmd.Name(), args[0])
	}
}

// oneArgument takes what completes "it needs".
func oneArgument(needs string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s needs %s", cmd.Name(), needs)
		} else if len(args) > 1 {
			return fmt.Errorf("%s takes one name, not %d; put a name that has spaces in quotes", cmd.Name(), len(args))
		}
		return nil
	}
}

// oneQuery allows none, since a flag may name the query.
func oneQuery(cmd *cobra.Command, args []string) error {
	if len(args) > 1 {
		return fmt.Errorf("%s got %d arguments in place of one query; put all of the SQL in quotes", cmd.Name(), len(args))
	}
	return nil
}
