package parse

import (
	"os"
	"path/filepath"
	"strings"
)

// Path reads a leading ~/ as the home folder, as a shell would have.
func Path(text string) (string, error) {
	rest, inHome := strings.CutPrefix(text, "~/")
	if !inHome {
		return text, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, rest), err
}
