package cli

import (
	"strings"
	"testing"

	"tapdeck/sources/marketo"
)

func TestSetUpQuotesAnswersAndLeavesAllLeadsToItsDefault(t *testing.T) {
	d := newDraft(marketo.Connector)
	copy(d.answers, []string{"http://127.0.0.1:1", "id", "true"})
	if _, err := d.parse(); err != nil || !strings.Contains(d.entry().yaml(), "client_secret: \"true\"\n") || strings.Contains(d.entry().yaml(), "all_leads") {
		t.Errorf("%v in\n%s", err, d.entry().yaml())
	}
}
