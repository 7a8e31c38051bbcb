package storage

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/models"
	"tapdeck/storage/sqltext"
)

// personFinder looks for a person's rows in the file.
type personFinder struct{ conn *file.Conn }

func peopleIn(conn *file.Conn) personFinder { return personFinder{conn} }

// person is all that somebody is known by.
type person map[identifier]bool

func (p person) add(source string, kind sources.Identifier, value string) {
	isEmail := strings.Contains(value, "@")
	if isEmail && kind != sources.LeadID {
		p[newIdentifier("", sources.Email, value)] = true
	}
	if value != "" && kind != sources.Email {
		p[newIdentifier(source, kind, value)] = true
	}
}

func (p person) hasEmail() bool {
	for id := range p {
		if id.kind == sources.Email {
			return true
		}
	}
	return false
}

// list is the person alone, as a list of the forgotten.
func (p person) list() *Forgotten {
	f := &Forgotten{hashes: map[[sha256.Size]byte][]reach{}}
	for id := range p {
		f.hashes[f.hash(id)] = append(f.hashes[f.hash(id)], reach{Source: id.source})
	}
	return f
}

// candidate is a table in which a person may be.
type candidate struct {
	name, source string
	file.Structure
	// naming are the columns that say whose a row is; links is as in sources.People.
	naming map[string]sources.Identifier
	links  bool
	role   tableRole
	// origin is the synced table that this is or came from, with its people and those of its fields that are here.
	origin string
	people sources.People
	fields []file.LayoutColumn
	// referred is the condition, if any, for the rows that only the traced person's refer to.
	referred []string
	// live is set for a table of versions, whose Key is then that table's.
	live *candidate
	// versionsOf names the table whose record counts these rows as its versions.
	versionsOf string
	// searched means that its text is known to be free of the person's emails.
	searched bool
}

type tableRole int

const (
	usersOwn tableRole = iota
	syncedRows
	journalLines
	savedState
	savedText
	// ownRecords hold no text of a source, or are cleaned along with the tables that they describe.
	ownRecords
)

var (
	setAside         = regexp.MustCompile(`_set_aside(_\d+)?$`)
	bookkeepingRoles = map[string]tableRole{
		"_requests": journalLines, "_logs": journalLines, "_runs": journalLines, "_usage": journalLines, "_bookmarks": savedState, "_memory": savedState,
		"_queries": savedText, "_coverage": savedText, "_tables": ownRecords, "_columns": ownRecords, "_forgotten": ownRecords,
	}
)

// candidates lists the file's tables, of which the records are those that we fill.
func (pf personFinder) candidates(records map[string]*file.Record) (all []candidate, err error) {
	names, err := file.Column[string](pf.conn, "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' AND name NOT GLOB ? || '*' AND sql NOT LIKE 'CREATE VIRTUAL%' ORDER BY name GLOB '_*', name", models.TotalsPrefix)
	for i := 0; err == nil && i < len(names); i++ {
		h := candidate{name: names[i], naming: map[string]sources.Identifier{}}
		h.Structure, err = file.StructureOf(pf.conn, h.name)
		h.role = bookkeepingRoles[setAside.ReplaceAllString(h.name, "")]
		if r, isVersions := originOf(h.name, records); r != nil {
			// The order by name has put the table before its versions.
			at := slices.IndexFunc(all, func(other candidate) bool { return other.name == r.Name })
			lacksKey := func(c candidate) bool {
				return slices.ContainsFunc(r.Layout.Key, func(key string) bool { return !c.Has(key) })
			}
			if isVersions && at >= 0 && len(r.Layout.Key) > 0 && !lacksKey(h) && !lacksKey(all[at]) {
				live := all[at]
				h.live, h.Key = &live, r.Layout.Key
			}
			if isVersions && h.name == r.Layout.Versions {
				h.versionsOf = r.Name
			}
			h.role, h.source, h.links = syncedRows, r.Source, r.Layout.People.Links
			h.origin, h.people = r.Name, r.Layout.People
			for _, c := range r.Layout.Columns {
				if c.Field != "" && h.Has(c.Name) {
					h.fields = append(h.fields, c)
				}
				if kind := r.Layout.People.Identifier(c.Field); kind != "" && h.Has(c.Name) {
					h.naming[c.Name] = kind
				}
			}
		}
		if h.WithoutRowid {
			h.role = usersOwn
		}
		for _, c := range h.Columns {
			if kind := map[string]sources.Identifier{"lead_id": sources.LeadID, "visitor_id": sources.VisitorID}[c.Name]; kind != "" && h.role == usersOwn {
				h.naming[c.Name] = kind
			}
		}
		all = append(all, h)
	}
	return all, err
}

// rowsOf is the condition that picks a person's own rows. It may be null for others, which lets it use an index.
func (pf personFinder) rowsOf(h candidate, who person) (string, error) {
	conditions, list := slices.Concat(h.ofRecords(who), h.referred), who.list()
	for name, kind := range h.naming {
		var values []string
		var numbers []int64
		for id := range who {
			if id.kind == kind && kind != sources.Email && (id.source == "" || h.source == "" || id.source == h.source) {
				values = append(values, id.value)
				if n, err := strconv.ParseInt(id.value, 10, 64); err == nil && fmt.Sprint(n) == id.value {
					numbers = append(numbers, n)
				}
			}
		}
		// SQLite knows the letter case of ASCII only.
		if kind != sources.LeadID && who.hasEmail() {
			var email string
			err := pf.conn.Each(fmt.Sprintf("SELECT DISTINCT %s FROM %s WHERE instr(%[1]s, '@')", sqltext.Quote(name), sqltext.Quote(h.name)), nil, []any{&email}, func() error {
				if list.Has("", sources.Email, email) {
					values = append(values, email)
				}
				return nil
			})
			if err != nil {
				return "", err
			}
		}
		if len(values) > 0 {
			conditions = append(conditions, fmt.Sprintf("%s IN (%s)", sqltext.Quote(name), strings.TrimSuffix(file.TextList(values)+", "+file.IntegerList(numbers), ", ")))
		}
	}
	wrapped, err := pf.wrappedRowsOf(h, who)
	return "(" + cmp.Or(strings.Join(append(conditions, wrapped...), " OR "), "0") + ")", err
}

// wrappedRowsOf is Forgotten.ownsWrapped as conditions.
func (pf personFinder) wrappedRowsOf(h candidate, who person) (conditions []string, err error) {
	list, noOwnEmail := who.list(), ""
	for name, kind := range h.naming {
		if kind == sources.Email {
			noOwnEmail += fmt.Sprintf(" AND NOT coalesce(instr(%s, '@'), 0)", sqltext.Quote(name))
		}
	}
	for _, c := range h.fields {
		if err != nil || !h.people.Wraps(c.Field) || !who.hasEmail() {
			continue
		}
		var value string
		var values []string
		err = pf.conn.Each(fmt.Sprintf("SELECT %s FROM %s WHERE instr(%[1]s, '@')", sqltext.Quote(c.Name), sqltext.Quote(h.name)), nil, []any{&value}, func() error {
			if list.isWrappedIn([]byte(value)) {
				values = append(values, value)
			}
			return nil
		})
		if values != nil {
			conditions = append(conditions, fmt.Sprintf("(%s IN (%s)%s)", sqltext.Quote(c.Name), file.TextList(values), noOwnEmail))
		}
	}
	return conditions, err
}

// mostIdentifiers is where one person must be many, joined by a shared email or id.
const mostIdentifiers = 5000

// trace adds to a person all that the file links to them.
func (pf personFinder) trace(candidates []candidate, who person) error {
	if err := pf.traceIDs(candidates, who); err != nil {
		return err
	}
	return errors.Join(pf.traceRecords(candidates, who), pf.traceReferred(candidates, who))
}

func (pf personFinder) traceIDs(candidates []candidate, who person) error {
	for known := 0; known < len(who); {
		known = len(who)
		if known > mostIdentifiers {
			return &problem.Problem{What: fmt.Sprintf("a person to forget is linked to over %d ids and emails, so they cannot be one person", mostIdentifiers), Next: "fix the email that those records share at the source, and sync"}
		}
		for _, h := range candidates {
			if !h.links {
				continue
			}
			condition, err := pf.rowsOf(h, who)
			if err == nil {
				condition, err = pf.withoutSharedEmails(h, condition)
			}
			if err != nil {
				return err
			}
			for name, kind := range h.naming {
				values, readErr := file.Column[string](pf.conn, fmt.Sprintf("SELECT CAST(%s AS TEXT) FROM %s WHERE %[1]s IS NOT NULL AND %[3]s", sqltext.Quote(name), sqltext.Quote(h.name), condition))
				for _, value := range values {
					who.add(h.source, kind, value)
				}
				err = errors.Join(err, readErr)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
