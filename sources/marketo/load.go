package marketo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

// csvLayout says how an export's file becomes rows.
type csvLayout struct {
	// columns give the types. A header that is not among them is text.
	columns []row.Column
	// partial means that the table may have fields that were not asked for.
	partial bool
	// stampedByEngine leaves out the job's time, for a stream that is swept.
	stampedByEngine bool
	// Rows whose timeField is at or after end, if set, are left out.
	timeField string
	end       time.Time
	// needs, if set, is a column that the file must have.
	needs string
	// workspaces, if set, give each row the workspace of its programId.
	workspaces workspaces
	// fixed are values that every row gets.
	fixed []fixedValue
	// scan, if set, gets the header and may return a function that sees each row.
	scan func(header []csvCell) func(row []csvCell)
	// unstored means that the rows are for scan alone.
	unstored bool
}

type fixedValue struct {
	column row.Column
	text   string
}

var errColumnMissing = errors.New("column missing")

func cellNamed(header []csvCell, name string) int {
	return slices.IndexFunc(header, func(c csvCell) bool { return strings.EqualFold(string(c.text), name) })
}

// load returns the number of rows in the file.
func (l csvLayout) load(ctx context.Context, task sources.Task, j job, file *spool) (count int64, err error) {
	source := io.NewSectionReader(file.file, 0, file.size)
	reader := newCSVReader(source, copyBufferBytes)
	rows := row.NewRows(task.Output)
	rows.Partial = l.partial
	if started, known := row.ParseTime([]byte(j.StartedAt)); known && !l.stampedByEngine {
		rows.AsOf = started
	}
	fixed := make([]int, len(l.fixed))
	for i, value := range l.fixed {
		if fixed[i], err = rows.Column(value.column); err != nil {
			return 0, err
		}
	}
	var columns []int
	var see func([]csvCell)
	timeCell, programCell, workspace := -1, -1, 0
	for {
		cells, err := reader.next()
		switch {
		case errors.Is(err, io.EOF):
			return count, errors.Join(checkCount(j, count), rows.Flush(ctx))
		case errors.Is(err, errRowTooLong):
			return count, row.TooLong(fmt.Sprintf("row %d of export %s", count+1, j.ID))
		case errors.Is(err, errOpenQuote):
			return count, badFile(j, fmt.Sprintf("ends inside the quotes of row %d", count+1))
		case err != nil:
			return count, cannotSpool(err)
		case len(cells) == 1 && len(cells[0].text) == 0 && len(columns) != 1:
			continue // A blank line; the count of rows would show if it mattered.
		case columns == nil:
			if columns, err = l.header(rows, cells); err != nil {
				return count, err
			}
			if !l.end.IsZero() && !task.Window.To.Before(l.end) {
				timeCell = cellNamed(cells, l.timeField)
			}
			if l.workspaces != nil && cellNamed(cells, workspaceField) < 0 {
				programCell = cellNamed(cells, "programId")
				if workspace, err = rows.Column(row.Column{Name: workspaceField, Type: row.Text}); err != nil {
					return count, err
				}
			}
			if l.scan != nil {
				see = l.scan(cells)
			}
			continue
		case len(cells) != len(columns):
			return count, badFile(j, fmt.Sprintf("has %d cells in row %d, but %d in its header", len(cells), count+1, len(columns)))
		}
		count++
		if count%1024 == 0 {
			offset, _ := source.Seek(0, io.SeekCurrent)
			task.Watcher.Progress(offset, file.size)
		}
		if timeCell >= 0 && l.pastEnd(cells[timeCell].text) {
			continue
		}
		if see != nil {
			see(cells)
		}
		if l.unstored {
			continue
		}
		for i, cell := range cells {
			if !cell.null() {
				rows.Parse(columns[i], cell.text)
			}
		}
		for i, value := range l.fixed {
			rows.Parse(fixed[i], []byte(value.text))
		}
		if programCell >= 0 {
			if id, _ := row.ParseInteger(cells[programCell].text); l.workspaces[id] != "" {
				rows.Parse(workspace, []byte(l.workspaces[id]))
			}
		}
		if err := rows.EndRow(ctx); err != nil {
			return count, err
		}
	}
}

// header chooses each column's converter, once for the file.
func (l csvLayout) header(rows *row.Rows, cells []csvCell) (columns []int, err error) {
	if l.needs != "" && cellNamed(cells, l.needs) < 0 {
		return nil, &problem.Problem{What: "Marketo left " + l.needs + " out of an export", Next: "retry later", Err: errColumnMissing}
	}
	known := map[string]row.Column{}
	for _, c := range l.columns {
		known[strings.ToLower(c.Name)] = c
	}
	for _, c := range l.columns {
		known[c.Name] = c
	}
	columns = make([]int, len(cells))
	for i, cell := range cells {
		c, found := known[string(cell.text)]
		if !found {
			c, found = known[strings.ToLower(string(cell.text))]
			if !found {
				c = row.Column{Name: string(cell.text), Type: row.Text}
			}
		}
		if columns[i], err = rows.Column(c); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// pastEnd catches the rows that an inclusive endAt adds at `end_date`'s very end.
func (l csvLayout) pastEnd(text []byte) bool {
	at, known := row.ParseTime(text)
	return known && !at.Before(l.end)
}

func checkCount(j job, count int64) error {
	if j.Records == nil || *j.Records == count {
		return nil
	}
	return badFile(j, fmt.Sprintf("has %d rows, but Marketo says %d", count, *j.Records))
}

func badFile(j job, fault string) error {
	return &problem.Problem{
		What: fmt.Sprintf("the file of export %s %s", j.ID, fault),
		Next: "retry; if it stays so, mend that record in Marketo and refetch its range, which exports it anew",
	}
}
