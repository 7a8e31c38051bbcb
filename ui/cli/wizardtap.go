package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/charmbracelet/huh"

	"tapdeck/internal/names"
	"tapdeck/internal/parse"
	"tapdeck/internal/secretname"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sync"
)

var (
	commandWord = regexp.MustCompile(`(?:[^\s"']|"[^"]*"|'[^']*')+`)
	quotedPart  = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
	urlPassword = regexp.MustCompile(`://[^/:]*:[^/]+@`)
	bareVar     = regexp.MustCompile(`\$([A-Za-z_]\w*)`)
)

// splitCommand parts a command at spaces outside quotes. A backslash is itself, as in a Windows path.
func splitCommand(command string) (words []string) {
	for _, word := range commandWord.FindAllString(command, -1) {
		if !strings.HasPrefix(word, "'") {
			word = bareVar.ReplaceAllString(word, "$${$1}")
		}
		if word != `\` {
			words = append(words, quotedPart.ReplaceAllString(word, "$1$2"))
		}
	}
	return words
}

// tapEntry takes the credentials out of a tap's arguments. A --config among them is the config, which tapdeck passes itself.
func tapEntry(name string, words []string, configPath string) entry {
	e, command := entry{name: name}, []string{}
	for i, word := range words {
		flag, value, joined := strings.Cut(word, "=")
		lead := flag + "="
		if !joined || urlPassword.MatchString(flag) {
			flag, value, lead = "", word, ""
			if i > 0 && strings.HasPrefix(words[i-1], "-") && !strings.Contains(words[i-1], "=") && !strings.HasPrefix(word, "-") {
				flag = words[i-1]
			}
		}
		switch {
		case word == "--config" && i+1 < len(words):
			continue
		case flag == "--config":
			if configPath == "" {
				configPath = value
			}
			continue
		case !config.HasReference(value) && (secretname.Credential(flag) || urlPassword.MatchString(value)):
			label := strings.Trim(flag, "-")
			if label == "" {
				label = "url"
			}
			word = lead + e.conceal(fmt.Sprint(name, "_", names.SnakeCase(label)), value)
		case i == 0 && strings.ContainsAny(word, `/\`):
			word = fromAnyFolder(word)
		}
		command = append(command, strconv.Quote(word))
	}
	e.keys = "type: singer\ncommand: [" + strings.Join(command, ", ") + "]\n"
	if configPath != "" {
		e.keys += "config: " + strconv.Quote(fromAnyFolder(configPath)) + "\n"
	}
	return e
}

// fromAnyFolder is for a typed path, as a tap runs in the config's folder.
func fromAnyFolder(path string) string {
	if expanded, err := parse.Path(path); err == nil && !config.HasReference(path) {
		path, _ = filepath.Abs(expanded)
	}
	return path
}

// askForTap returns a Singer tap's entry once the user accepts its rows.
func (w *wizard) askForTap(ctx context.Context) (entry, error) {
	var configPath string
	command := newPasteField("Command of the tap", "Such as tap-github; no shell runs it").checkedBy(func(text string) error {
		if len(splitCommand(text)) == 0 {
			return errors.New("name the tap's program")
		}
		return nil
	})
	for {
		err := runForm(ctx, huh.NewGroup(command,
			huh.NewInput().Title("The tap's own config file, if any").Description("Such as github.json; its credentials stay there").Value(&configPath).Validate(func(path string) error {
				if path = strings.TrimSpace(path); path == "" {
					return nil
				}
				if info, err := os.Stat(fromAnyFolder(path)); err != nil || info.IsDir() {
					return errors.New("there is no such file")
				}
				return nil
			}),
		).Title("A Singer tap"))
		words := splitCommand(command.text())
		if err == nil {
			err = w.askForVariables(ctx, words...)
		}
		if err != nil {
			return entry{}, err
		}
		program := strings.TrimSuffix(filepath.Base(words[0]), filepath.Ext(words[0]))
		name, err := w.askForName(ctx, names.SnakeCase(strings.TrimPrefix(program, "tap-")))
		if err != nil {
			return entry{}, err
		}
		e := tapEntry(name, words, strings.TrimSpace(configPath))
		if err := w.askForTapStreams(ctx, &e); err != nil {
			return entry{}, err
		}
		if accepted, err := w.acceptRows(ctx, e, nil); accepted || err != nil {
			return e, err
		}
	}
}

// askForTapStreams asks only if the tap names several. Why it names none will show when it is run.
func (w *wizard) askForTapStreams(ctx context.Context, e *entry) error {
	var found []string
	err := w.wait(ctx, "Asking the tap for its streams", func(ctx context.Context, _ io.Writer, log *slog.Logger) {
		cfg, err := w.parse(*e)
		if err != nil {
			return
		}
		source, watcher := openAside(cfg, cfg.Sources[0], w.clock, log)
		for _, d := range sync.Describe(ctx, source, cfg.Sources[0].Settings.Streams, watcher, func(sync.Described) bool { return false }) {
			if d.Err == nil && !sources.IsGlob(d.Name) {
				found = append(found, d.Name)
			}
		}
	})
	if err != nil || len(found) < 2 {
		return err
	}
	picked := append([]string{}, found...)
	err = runForm(ctx, huh.NewGroup(pickSome("Streams of "+e.name, &picked, huh.NewOptions(found...))))
	if len(picked) < len(found) {
		e.keys += "streams: [" + strings.Join(picked, ", ") + "]\n"
	}
	return err
}
