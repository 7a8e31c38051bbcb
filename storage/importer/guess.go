package importer

import (
	"slices"

	"tapdeck/sources/row"
)

// maxRevisions keeps a wide table, whose columns begin one after another, from being settled over and over.
const maxRevisions = 64

// guess stages rows as they are read, under the types that each column's first values have. It adds speed only: every
// value still counts towards its column's type, and after a wrong guess or any failure the rows are staged from the spool.
type guess struct {
	dbPath string
	limit  budget
	// job is nil once the guess is given up.
	job     *job
	convert *converter
	rows    *stager
	// blanks marks, by index, the columns without values that have staged spaces, which only text keeps.
	blanks    map[int]bool
	revisions int
}

// start makes no guess where values are respelled for a type that the user has given.
func (g *guess) start(j *job) {
	if g == nil {
		return
	}
	g.job, g.blanks = j.aside(), map[int]bool{}
	g.job.Text = slices.Clone(j.Text)
	for _, given := range j.Types {
		name, kind := SplitType(given)
		if kind != row.Text {
			g.job = nil
			return
		}
		g.job.Text = append(g.job.Text, name)
	}
}

func (g *guess) put(cells []cell, readings []reading) {
	if g != nil && g.convert != nil {
		g.convert.put(g.rows.batch, cells, readings)
		g.endRow(cells)
	}
}

func (g *guess) endRow(cells []cell) {
	for _, c := range g.convert.columns {
		if c.values == 0 && cellAt(cells, c.index).Text != "" {
			g.blanks[c.index] = true
		}
	}
	if g.limit.spend(int64(len(g.convert.columns))*cellBytes) != nil || g.rows.endRow() != nil {
		g.drop()
	}
}

// revise settles the columns as they are now, and stages the rows that have waited for that.
func (g *guess) revise(seen []*column, waiting []record) {
	if g == nil || g.job == nil {
		return
	}
	if g.revisions++; g.revisions > maxRevisions {
		g.drop()
		return
	}
	copies := make([]*column, len(seen))
	for i, c := range seen {
		copies[i] = new(*c)
	}
	g.job.notes = nil
	columns, err := g.job.settle(copies)
	switch {
	case err != nil:
	case g.rows == nil:
		g.rows, err = startStager(g.dbPath, columnsOf(columns))
	case g.holds(columns):
		g.rows.columns = columnsOf(columns)
		err = g.rows.flush()
	default:
		g.drop()
		return
	}
	if err != nil {
		g.drop()
		return
	}
	g.convert = newConverter(columns)
	for i := 0; i < len(waiting) && g.convert != nil; i++ {
		g.convert.readAndPut(g.rows.batch, waiting[i].Cells)
		g.endRow(waiting[i].Cells)
	}
}

// holds is true if the rows that are staged would be the same under these columns.
func (g *guess) holds(columns []*column) bool {
	return g.convert.hasExtra == needExtra(columns) && slices.EqualFunc(g.convert.columns, columns, func(was, is *column) bool {
		onlyNulls := was.values == 0 && !g.blanks[was.index]
		return was.index == is.index && was.name == is.name && (onlyNulls || was.storesLike(is))
	})
}

// confirm hands over the staged rows, or nil if they are not those of the settled columns.
func (g *guess) confirm(columns []*column) (rows *stager) {
	if g != nil && g.convert != nil && g.holds(columns) {
		rows, g.rows = g.rows, nil
	}
	g.drop()
	return rows
}

func (g *guess) drop() {
	if g == nil {
		return
	}
	if g.rows != nil {
		g.rows.close()
	}
	g.job, g.convert, g.rows = nil, nil, nil
}
