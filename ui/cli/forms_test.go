package cli

import (
	"slices"
	"strings"
	"testing"

	"tapdeck/sources/marketo"
)

func TestSetUpWritesAllLeadsAsABoolean(t *testing.T) {
	d := newDraft(marketo.Connector)
	copy(d.answers, []string{"http://127.0.0.1:1", "id", "true"})
	if pages := len(d.groups()); pages != 3 || !strings.Contains(d.yaml(), "all_leads: false\n") {
		t.Errorf("want 3 pages and the default, got %d and\n%s", pages, d.yaml())
	}
	d.answers[slices.IndexFunc(d.prompts, isSwitch)] = "true"
	if _, err := d.parse(); err != nil || !strings.Contains(d.yaml(), "client_secret: \"true\"\n    all_leads: true\n") {
		t.Errorf("%v in\n%s", err, d.yaml())
	}
}
