package marketo

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"tapdeck/sources/jsonrow"
	"tapdeck/sources/marketo/internal/bulk"
	"tapdeck/sources/row"
)

// shortLife is how long Marketo keeps the shortLivedTypes, whose ids differ between accounts.
const shortLife = 90 * day

var shortLivedTypes = []string{
	"Add to List", "Change Score", "Change Data Value", "Visit Webpage", "Click Link", "Sync Lead to SFDC",
	"Sync Lead to Microsoft", "Sync Lead Updates to SFDC", "Update Opportunity", "Request Campaign", "Email Delivered", "Send Email",
}

func (t activityType) shortLived() bool {
	return slices.ContainsFunc(shortLivedTypes, func(name string) bool { return strings.EqualFold(name, t.Name) })
}

func (t activityType) part() string { return strconv.FormatInt(t.ID, 10) }

// activityScan notes, as an export loads, its merges and whether short-lived rows have outlived their time.
type activityScan struct {
	// shortLived are the ids of the types to look for before expiry. It is nil once one is found.
	shortLived []string
	expiry     time.Time
	merges     []*merge
}

// start returns what looks at each row, or nil if the file lacks a column for that.
func (s *activityScan) start(header []bulk.Cell) func([]bulk.Cell) {
	kind, lead, date, attributes := bulk.CellNamed(header, "activityTypeId"), bulk.CellNamed(header, "leadId"), bulk.CellNamed(header, "activityDate"), bulk.CellNamed(header, "attributes")
	if min(kind, lead, date, attributes) < 0 {
		return nil
	}
	return func(line []bulk.Cell) {
		if string(line[kind].Text) == mergeType {
			at, _ := row.ParseTime(line[date].Text)
			s.merges = append(s.merges, newMerge(at, line[lead].Text, jsonrow.Member(line[attributes].Text, mergeIDs)))
		}
		for _, id := range s.shortLived {
			if id != string(line[kind].Text) {
				continue
			}
			if at, known := row.ParseTime(line[date].Text); known && at.Before(s.expiry) {
				s.shortLived = nil
			}
		}
	}
}
