package models

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"text/template"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// TotalsPrefix begins the names of stored totals, of their triggers and of their keys in `_memory`.
const TotalsPrefix = "_totals_"

// PartsTable is the writer's temporary list of the parts that it is counting again.
const PartsTable = "temp._parts"

// Totals is a model's costly step, whose rows the writer stores. sources.Model says how one is declared.
type Totals struct {
	Source, Table, Columns string
	// Reads are the tables and views that the rows come from.
	Reads []string
	// All is the SELECT of the rows, and Some that of the parts in PartsTable.
	All, Some string
	// Parts is the SELECT of the parts that the writer has changed, or "" if all must be counted again.
	Parts string
	// Noted has, by table, the columns of changed rows that Parts reads.
	Noted map[string][]string
	// Index, if any, finds the rows of a few parts. It is what follows ON.
	Index string
}

// Changed names the writer's temporary copy of a table's changed rows, as they were and as they are.
func (t *Totals) Changed(table string) string { return sqltext.Quote(t.Table + "__changed_" + table) }

// SchemaKey is where `_memory` has Schema as of the last count. Under Table it has how many rows have changed since.
func (t *Totals) SchemaKey() string { return t.Table + ":schema" }

// Schema is the SQL for a text that differs if the definition does, or if a table, view or trigger was dropped, renamed or altered.
// A table that was rebuilt or restored from a dump may get the same text and triggers after its rows, but starts on another page.
func (t *Totals) Schema() string {
	return fmt.Sprintf(`json_quote('%.8x' || (SELECT group_concat(sql) FROM (
      SELECT rootpage || sql AS sql FROM sqlite_master WHERE type != 'index' AND tbl_name COLLATE NOCASE IN (%s) ORDER BY rowid)))`,
		sha256.Sum256([]byte(t.All)), file.TextList(append([]string{t.Table}, t.Reads...)))
}

// Changes is the SQL for how many rows have changed since the last count, as text. It is NULL if that is not known.
func (t *Totals) Changes() string {
	return fmt.Sprintf("(SELECT value FROM _memory WHERE source = %s AND key = %s\n    AND (SELECT value FROM _memory WHERE source = %[1]s AND key = %[3]s) = %[4]s)",
		file.Literal(t.Source), file.Literal(t.Table), file.Literal(t.SchemaKey()), t.Schema())
}

// PartOf is the part that a value puts a row in.
func PartOf(expression string) string { return "coalesce(" + expression + ", '')" }

// KeepTotals has the models read stored totals, which it lists by table as they are rendered.
func (r *Renderer) KeepTotals() map[string]*Totals {
	r.totals = map[string]*Totals{}
	return r.totals
}

// totalsFunctions are the template functions of totals, for one model.
func (r *Renderer) totalsFunctions(model *template.Template, bounded bool) template.FuncMap {
	var t *Totals
	all := func(string) string { return "1" }
	wanted := all
	totals := func(name string) (_ string, err error) {
		text := func(suffix string, condition func(string) string) string {
			var out strings.Builder
			if part := model.Lookup(name + suffix); part != nil && err == nil {
				wanted = condition
				err = part.Execute(&out, nil)
				wanted = all
			}
			return out.String()
		}
		from := len(r.reads)
		plain := text("", all)
		if bounded || r.totals == nil {
			return "(" + plain + ")", err
		}
		t = &Totals{
			Source: r.source, Table: TotalsPrefix + r.source + "_" + name,
			Reads: slices.Compact(slices.Sorted(slices.Values(r.reads[from:]))), All: plain, Noted: map[string][]string{},
		}
		t.Some = text("", func(part string) string { return PartOf(part) + " IN " + PartsTable })
		t.Columns, t.Parts, t.Index = text(".columns", all), text(".parts", all), text(".index", all)
		r.totals[t.Table] = t
		// SQLite would test a WHERE on each row of the plain query's tables, but for LIMIT 0 it reads none.
		return fmt.Sprintf(`(
  WITH stored(fresh) AS (SELECT %s IS '0')
  SELECT * FROM (SELECT %s FROM (%s) LIMIT (SELECT fresh - 1 FROM stored))
  UNION ALL SELECT %[2]s FROM %[4]s WHERE (SELECT fresh FROM stored)
)`, t.Changes(), t.Columns, plain, sqltext.Quote(t.Table)), err
	}
	return template.FuncMap{
		"totals": totals,
		"wanted": func(part string) string { return wanted(part) },
		"changed": func(stream string, columns ...string) string {
			t.Noted[r.source+"_"+stream] = columns
			return t.Changed(r.source + "_" + stream)
		},
	}
}
