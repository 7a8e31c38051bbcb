package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"tapdeck/internal/secret"
	"tapdeck/sources/config"
)

func TestANewSourcesNameKeepsClearOfSourcesAndTables(t *testing.T) {
	taken := takenNames{sources: []string{"api"}, tables: []string{"api_things", "api2_costs", "web_shop_orders"}}
	for name, want := range map[string]string{
		"api": "a source api already", "api2": "table api2_costs", "web": "table web_shop_orders", "web_shop": "table web_shop_orders",
		"sqlite": "reserves", "my api": "small letters", "_runs": "small letters", "api_eu": "<nil>", "webs": "<nil>",
	} {
		if got := fmt.Sprint(taken.check(name)); !strings.Contains(got, want) {
			t.Errorf("%s: %s", name, got)
		}
	}
	for wanted, want := range map[string]string{"api": "api3", "shop": "shop", "sqlite": "source", "7up": "source"} {
		if got := taken.free(wanted); got != want {
			t.Errorf("%s gave %s", wanted, got)
		}
	}
}

func TestAnAccountIsNotAddedTwice(t *testing.T) {
	const keys = "type: pendo, endpoint: 'http://127.0.0.1:1', integration_key: "
	cfg, err := config.Parse([]byte("sources: {a: {"+keys+"key-of-a, streams: pages}, b: {"+keys+"key-of-a}, c: {"+keys+"key-of-c}, d: {"+keys+"key-of-a, streams: guides}}"), ".", connectors)
	if err != nil {
		t.Fatal(err)
	}
	taken := takenNames{configured: cfg.Sources[:1]}
	for i, want := range []string{"the source a reads pages of this account", "<nil>", "<nil>"} {
		if got := fmt.Sprint(taken.checkAccount(cfg.Sources[i+1])); !strings.Contains(got, want) {
			t.Errorf("%s: %s", cfg.Sources[i+1].Name, got)
		}
	}
}

func TestATapsCredentialsLeaveItsCommand(t *testing.T) {
	e := tapEntry("db", splitCommand(`tap-db --api-token hush-1 --password='hush 2' pg://ann:hush-3@db/x --config c.json --user $WHO "two words"`), "")
	path, _ := filepath.Abs("c.json")
	want := fmt.Sprintf("type: singer\n"+`command: ["tap-db", "--api-token", "${db_api_token}", "--password=${db_password}", "${db_url}", "--user", "${WHO}", "two words"]`+"\nconfig: %q\n", path)
	if e.keys != want || !strings.Contains(e.yaml(), `"hush-1", "--password=hush 2", "pg://ann:hush-3@db/x"`) {
		t.Errorf("%s\n%s", e.keys, e.yaml())
	}
}

func TestAPasteArrivesWholeAndCredentialsAreMasked(t *testing.T) {
	for pasted, masked := range map[string]bool{
		"curl 'http://a/b' \\\r\t-H 'X: hush' \\\r-d '" + strings.Repeat("x", 5000) + "'": true,
		"https://a/b?api_key=hush": true, "https://ann:hush@a/b": true, "tap --token hush": true, "https://a:8080/hush?page=2": false,
	} {
		f := newPasteField("", "")
		f.Focus()
		f.Update(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(pasted), Paste: true})
		if f.text() != strings.ReplaceAll(pasted, "\r", "\n") || strings.Contains(f.View(), "hush") == masked {
			t.Errorf("%.60q became %.60q, and shows as %.80q", pasted, f.text(), f.View())
		}
	}
}

func TestSampleRowsFitAndAreSafe(t *testing.T) {
	secret.AddPossible("sample-hush-1")
	s := &sample{key: map[string][]string{}}
	text := `{"type":"SCHEMA","stream":"a_b","key_properties":["z_id"]}` + "\n"
	for i := range 9 {
		text += fmt.Sprintf(`{"stream":"a_b","record":{"z_id":%d,"name":"\u001b[2J請求書\r\n%s","b":"sample-hush-1","c":{"d":"%[2]s"},"e":["%[2]s"],"_sdc_x":1}}`+"\n", i, strings.Repeat("書", 40))
	}
	for _, part := range []string{text[:70], text[70:]} {
		if _, err := s.Write([]byte(part)); err != nil {
			t.Fatal(err)
		}
	}
	drawn := s.draw(80)
	lines := strings.Split(strings.TrimSpace(drawn), "\n")
	if len(lines) != 2+sampleRows || lines[0] != "First rows of a_b, 4 of 5 columns" || strings.Join(strings.Fields(ansi.Strip(lines[1])), " ") != "z_id name b c" ||
		strings.Contains(drawn, "hush") || strings.Contains(drawn, "\x1b[2J") {
		t.Error(drawn)
	}
	for _, line := range lines {
		if ansi.StringWidth(line) >= 80 {
			t.Errorf("%q is too wide", line)
		}
	}
}
