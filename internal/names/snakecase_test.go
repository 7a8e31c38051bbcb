package names_test

import (
	"testing"

	"tapdeck/internal/names"
)

func TestSnakeCase(t *testing.T) {
	for name, want := range map[string]string{
		"marketoGUID": "marketo_guid", "Merge IDs": "merge_ids", "SFDCType": "sfdc_type", "leadScore__c": "lead_score_c",
		"metadata.auto.lastupdated": "metadata_auto_lastupdated", "address2": "address2", "_x": "x", "Größe": "größe", "%": "field",
	} {
		if got := names.SnakeCase(name); got != want {
			t.Errorf("%q gives %q, want %q", name, got, want)
		}
	}
}
