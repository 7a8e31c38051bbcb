package singer

import (
	"errors"
	"os/exec"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// quoteForScript keeps the arguments of a .cmd or .bat file, such as npx, as they are.
// Windows runs those through cmd.exe, which has other rules of quoting than programs do.
func quoteForScript(cmd *exec.Cmd) error {
	if cmd.Err != nil {
		return cmd.Err
	}
	path := cmd.Path
	if !filepath.IsAbs(path) {
		path, _ = filepath.Abs(filepath.Join(cmd.Dir, path))
	}
	path, _ = exec.LookPath(path) // Start reports a program that is missing.
	if extension := strings.ToLower(filepath.Ext(path)); extension != ".cmd" && extension != ".bat" {
		return nil
	}
	words := append([]string{path}, cmd.Args[1:]...)
	for i, word := range words {
		if strings.ContainsAny(word, "\"%\r\n") {
			return errors.New(`a .cmd or .bat file cannot be given ", % or a line break; name the program that it runs`)
		}
		// A last backslash would escape the quote for the program that the script passes it to.
		words[i] = `"` + word + word[len(strings.TrimRight(word, `\`)):] + `"`
	}
	system, err := windows.GetSystemDirectory()
	cmd.Path, cmd.SysProcAttr.CmdLine = filepath.Join(system, "cmd.exe"), `cmd.exe /d /v:off /s /c "`+strings.Join(words, " ")+`"`
	return err
}
