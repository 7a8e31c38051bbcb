package cli

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tapdeck/internal/parse"
)

// forTime annotates a flag that counts something with what to use for a length of time.
const forTime = "for-time"

// flagError says what a flag takes, in place of Go's error for a value of the wrong type.
func flagError(cmd *cobra.Command, err error) error {
	// The flag may be right for the command that was meant.
	if !cmd.HasParent() {
		if mistyped := cmd.ValidateArgs(cmd.Flags().Args()); mistyped != nil {
			return mistyped
		}
	}
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok && unknown.GetSpecifiedShortnames() == "" {
		var known []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, flag.Name) })
		if nearest, found := parse.Nearest(unknown.GetSpecifiedName(), known); found {
			return fmt.Errorf("%w; did you mean --%s?", err, nearest)
		}
	}
	invalid, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok {
		return err
	}
	flag, value := invalid.GetFlag(), invalid.GetValue()
	var takes string
	switch kind := flag.Value.Type(); {
	case errors.Is(err, strconv.ErrRange):
		return fmt.Errorf("--%s %.40s is out of range", flag.Name, value)
	case kind == "bool":
		takes = "true, false or no value"
	case kind == "duration":
		takes = "a length of time such as 500ms, 30s or 2h"
	case strings.HasPrefix(kind, "int"):
		takes = "a whole number"
	case strings.HasPrefix(kind, "uint"):
		takes = "a whole number from 0 up"
	case strings.HasPrefix(kind, "float"):
		takes = "a number"
	default:
		return err
	}
	message := fmt.Sprintf("--%s takes %s, not %.40q", flag.Name, takes, value)
	if _, err := parse.Duration(value); err == nil {
		message = strings.Join(append([]string{message}, flag.Annotations[forTime]...), "; ")
	}
	return errors.New(message)
}
