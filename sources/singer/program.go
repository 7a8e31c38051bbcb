package singer

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"tapdeck/internal/secretname"
)

// launcher is a program that runs the one named among its arguments.
type launcher struct {
	// verbs are words of its own, and valued its flags that take the next word. Both are separated by spaces.
	verbs, valued string
	// inline are the flags that precede code, which has no name.
	inline string
	shell  bool
}

var (
	shell     = launcher{valued: "-o -O --rcfile", shell: true}
	python    = launcher{valued: "-W -X", inline: "-c"}
	node      = launcher{verbs: "run", valued: "-r --require --import --loader --env-file", inline: "-e --eval"}
	npm       = launcher{verbs: "run exec dlx", valued: "-p --package --prefix"}
	conda     = launcher{verbs: "run", valued: "-n --name -p --prefix --cwd"}
	pyPackage = launcher{verbs: "run tool", valued: "-C -P -p -w --python --with --with-requirements --from --spec --project --directory --package --extra --group --env-file --index --index-url"}
	container = launcher{verbs: "run compose container", valued: "-e --env --env-file -v --volume --mount -w --workdir -u --user -p --publish -m --memory --cpus -l --label " +
		"-f --file -H --host -h --hostname --context --name --network --net --add-host --dns --platform --pull --entrypoint --tmpfs --log-driver"}

	launchers = map[string]launcher{
		"sh": shell, "bash": shell, "dash": shell, "zsh": shell, "ksh": shell,
		"python": python, "py": python, "pypy": python, "node": node, "deno": node, "bun": node,
		"ruby": {valued: "-I -r", inline: "-e"}, "perl": {valued: "-I", inline: "-e"}, "java": {valued: "-cp -classpath"}, "go": {verbs: "run"},
		"npx": npm, "npm": npm, "pnpm": npm, "yarn": npm, "bundle": {verbs: "exec"},
		"uv": pyPackage, "uvx": pyPackage, "pipx": pyPackage, "poetry": pyPackage, "pipenv": pyPackage, "pdm": pyPackage,
		"conda": conda, "mamba": conda, "micromamba": conda, "docker": container, "podman": container,
		"meltano": {verbs: "invoke", valued: "--environment --cwd --env-file --log-level --log-config --log-format --plugin-type"},
		"env":     {valued: "-u --unset -C --chdir"}, "sudo": {valued: "-u -g"}, "nice": {valued: "-n"}, "timeout": {valued: "-s -k"}, "exec": {}, "nohup": {},
	}

	// notAName is a flag, an assignment or an amount such as timeout's.
	notAName = regexp.MustCompile(`^(-|\w+=[^=]|\w+=$|[\d.]+[smhd]?$)`)
	// shellCode is -c, alone or as in -ec.
	shellCode = regexp.MustCompile(`^-[a-z]*c$`)
	// suffix is a pinned version, an image's tag or a script's extension.
	suffix = regexp.MustCompile(`(==|[@:\[]).*|\.(py|[cm]?js|ts|sh|rb|pl|jar|go|exe|cmd|bat)$`)
)

// programName names the tap that a command runs, however it is installed and launched.
func programName(command []string) string {
	name := strings.ReplaceAll(suffix.ReplaceAllString(strings.ToLower(filepath.Base(command[0])), ""), "_", "-")
	l, launches := launchers[strings.TrimRight(name, "0123456789.")]
	if !launches {
		return name
	}
	if launched := l.launched(command[1:]); len(launched) > 0 {
		return programName(launched)
	}
	return strings.TrimRight(name, "0123456789.")
}

// launched returns the command among the launcher's arguments, if there is one.
func (l launcher) launched(args []string) []string {
	among := func(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
	for i := 0; i < len(args); i++ {
		switch word := args[i]; {
		case among(l.inline, word):
			return nil
		case l.shell && shellCode.MatchString(word) && i+1 < len(args):
			return lastCommand(args[i+1])
		case among(l.valued, word), strings.HasPrefix(word, "-") && !strings.Contains(word, "=") && secretname.Mentioned(word):
			i++
		case !among(l.verbs, word) && !notAName.MatchString(word):
			return args[i:]
		}
	}
	return nil
}

var (
	shellSeparator = regexp.MustCompile(`&&|[;\n]`)
	shellWord      = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|\S)+`)
)

// lastCommand skips what prepares the ground, as in "cd taps && KEY=x tap-github".
func lastCommand(code string) []string {
	commands := shellSeparator.Split(strings.TrimRight(code, "; \t\n"), -1)
	words := shellWord.FindAllString(commands[len(commands)-1], -1)
	for i, word := range words {
		words[i] = strings.Trim(word, `"'`)
	}
	return launcher{}.launched(words)
}
