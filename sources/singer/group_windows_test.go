package singer_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"tapdeck/internal/clock"
	"tapdeck/internal/parse"
	"tapdeck/sources/singer"
	"tapdeck/sync/enginetest"
)

// TestMain is also the tap, since Windows has no shell to write one in.
func TestMain(m *testing.M) {
	switch {
	case slices.Contains(os.Args, "--discover"):
		fmt.Println(`{"streams": [{"stream": "words", "schema": {}}]}`)
	case slices.Contains(os.Args, "as-child"):
		time.Sleep(time.Hour)
	case slices.Contains(os.Args, "as-tap"):
		actAsTap(os.Args[2], os.Args[3])
	default:
		m.Run()
	}
}

// actAsTap sends the word in a batch, and leaves a child that holds its stdout.
func actAsTap(then, word string) {
	self, _ := os.Executable()
	child := exec.Command(self, "as-child")
	child.Stdout = os.Stdout
	if child.Start() != nil {
		os.Exit(1)
	}
	batch, _ := filepath.Abs("a batch.jsonl")
	_ = os.WriteFile(batch, fmt.Appendf(nil, `{"word":%q}`, word), 0o600)
	fmt.Printf(`{"type":"BATCH","stream":"words","encoding":{"format":"jsonl"},"manifest":[%q]}`+"\r\n", parse.FileURI(batch, ""))
	_ = os.WriteFile("child", fmt.Append(nil, child.Process.Pid), 0o600)
	if then == "hang" {
		time.Sleep(time.Hour)
	}
}

// scriptedTap runs the tap through a .cmd file, as npm's are.
func scriptedTap(t *testing.T, then, word string) (h *enginetest.Harness, child func() uint32) {
	h = enginetest.New(t, clock.Real{}, singer.Connector)
	dir := filepath.Dir(h.Path)
	self, _ := os.Executable()
	if err := os.WriteFile(filepath.Join(dir, "my tap.cmd"), []byte(`@"`+self+`" %*`+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	h.Configure(fmt.Sprintf(`sources: {app: {type: singer, command: ['.\my tap', as-tap, %s, '%s']}}`, then, word))
	return h, func() uint32 {
		text, _ := os.ReadFile(filepath.Join(dir, "child"))
		id, _ := strconv.Atoi(strings.TrimSpace(string(text)))
		return uint32(id)
	}
}

func awaitEnd(t *testing.T, id uint32) {
	enginetest.Eventually(t, "the child is gone", func() bool {
		process, err := windows.OpenProcess(windows.SYNCHRONIZE, false, id)
		if err != nil {
			return id != 0
		}
		defer func() { _ = windows.CloseHandle(process) }()
		state, _ := windows.WaitForSingleObject(process, 0)
		return state == windows.WAIT_OBJECT_0
	})
}

func TestAScriptGetsItsArgumentsAsTextAndLeavesNoChild(t *testing.T) {
	const word = `a&b | c> d\`
	h, child := scriptedTap(t, "exit", word)
	h.MustSync()
	h.Want("SELECT word FROM app_words", "[["+word+"]]")
	awaitEnd(t, child())

	h, _ = scriptedTap(t, "exit", "%OS%")
	h.WantFailure("name the program that it runs")
}

func TestAPauseEndsTheTapsChildren(t *testing.T) {
	h, child := scriptedTap(t, "hang", "a")
	h.Options.Continuous = true
	ctx, quit := context.WithCancel(t.Context())
	defer quit()
	engine, _ := h.Start(ctx)
	enginetest.Eventually(t, "the child runs", func() bool {
		return child() != 0 && enginetest.StreamIn(engine.Snapshot(), "app_words").Rows == 1
	})
	engine.Pause("app_words")
	awaitEnd(t, child())
}
