package sources

import (
	"fmt"
	"slices"

	"tapdeck/internal/problem"
	"tapdeck/sources/row"
)

// Validate refuses a declaration that cannot run. The engine calls it for each stream that is selected or discovered.
func (s Stream) Validate() error {
	switch {
	case s.Discover != nil:
		return nil
	case s.Read == nil:
		return s.mistake("has no Read")
	case s.Entity && len(s.Key) == 0 && s.Kind != Cursor:
		return s.mistake("is an Entity, so it needs a Key")
	case s.Prepare != nil:
		return nil
	default:
		return s.ValidateTable()
	}
}

// ValidateTable checks only what a table is made from, given the columns that Prepare adds.
func (s Stream) ValidateTable(planned ...row.Column) error {
	if s.Name == "" {
		return s.mistake("has no Name")
	}
	for _, key := range s.Key {
		if !slices.ContainsFunc(slices.Concat(s.Columns, planned), func(c row.Column) bool { return c.Name == key }) {
			return s.mistake(fmt.Sprintf("has the Key %q, which is not among its Columns", key))
		}
	}
	for _, by := range []*Tombstones{s.DeletedBy, s.MergedBy} {
		if by != nil && (len(s.Key) == 0 || !s.Entity || by.Stream == "" || by.KeyColumn == "" || by.TimeColumn == "") {
			return s.mistake("needs Entity, a Key, and a Stream, KeyColumn and TimeColumn in its Tombstones")
		}
	}
	return nil
}

func (s Stream) mistake(what string) error {
	return &problem.Problem{What: fmt.Sprintf("the stream %q %s", s.Name, what), Next: "fix its declaration in the connector"}
}
