package bulk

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

// Layout says how an export's file becomes rows.
type Layout struct {
	// Columns give the types. A header that is not among them is text.
	Columns []row.Column
	// Partial means that the table may have fields that were not asked for.
	Partial bool
	// StampedByEngine leaves out the job's time, for a stream that is swept.
	StampedByEngine bool
	// Rows whose TimeField is at or after End, if set, are left out.
	TimeField string
	End       time.Time
	// Needs, if set, is a column that the file must have.
	Needs string
	// Workspaces, if set, give each row the workspace of its programId.
	Workspaces map[int64]string
	// Fixed are values that every row gets.
	Fixed []FixedValue
	// Scan, if set, gets the header and may return a function that sees each row.
	Scan func(header []Cell) func(row []Cell)
	// Unstored means that the rows are for Scan alone.
	Unstored bool
}

// FixedValue is the text of a column that the file lacks.
type FixedValue struct {
	Column row.Column
	Text   string
}

// ErrColumnMissing means that a file lacks a column that was asked for.
var ErrColumnMissing = errors.New("column missing")

// CellNamed is the place of a column in a header, or -1.
func CellNamed(header []Cell, name string) int {
	return slices.IndexFunc(header, func(c Cell) bool { return strings.EqualFold(string(c.Text), name) })
}

// load returns the number of rows in the file.
func (l Layout) load(ctx context.Context, task sources.Task, j job, file *spool) (count int64, err error) {
	source := io.NewSectionReader(file.file, 0, file.size)
	reader := newCSVReader(source, copyBufferBytes)
	rows := row.NewRows(task.Output)
	rows.Partial = l.Partial
	if started, known := row.ParseTime([]byte(j.StartedAt)); known && !l.StampedByEngine {
		rows.AsOf = started
	}
	fixed := make([]int, len(l.Fixed))
	for i, value := range l.Fixed {
		if fixed[i], err = rows.Column(value.Column); err != nil {
			return 0, err
		}
	}
	var columns []int
	var see func([]Cell)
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
		case len(cells) == 1 && len(cells[0].Text) == 0 && len(columns) != 1:
			continue // A blank line; the count of rows would show if it mattered.
		case columns == nil:
			if columns, err = l.Header(rows, cells); err != nil {
				return count, err
			}
			if !l.End.IsZero() && !task.Window.To.Before(l.End) {
				timeCell = CellNamed(cells, l.TimeField)
			}
			if l.Workspaces != nil && CellNamed(cells, WorkspaceField) < 0 {
				programCell = CellNamed(cells, "programId")
				if workspace, err = rows.Column(row.Column{Name: WorkspaceField, Type: row.Text}); err != nil {
					return count, err
				}
			}
			if l.Scan != nil {
				see = l.Scan(cells)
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
		if timeCell >= 0 && l.pastEnd(cells[timeCell].Text) {
			continue
		}
		if see != nil {
			see(cells)
		}
		if l.Unstored {
			continue
		}
		for i, cell := range cells {
			if !cell.Null() {
				rows.Parse(columns[i], cell.Text)
			}
		}
		for i, value := range l.Fixed {
			rows.Parse(fixed[i], []byte(value.Text))
		}
		if programCell >= 0 {
			if id, _ := row.ParseInteger(cells[programCell].Text); l.Workspaces[id] != "" {
				rows.Parse(workspace, []byte(l.Workspaces[id]))
			}
		}
		if err := rows.EndRow(ctx); err != nil {
			return count, err
		}
	}
}

// Header chooses each column's converter, once for the file.
func (l Layout) Header(rows *row.Rows, cells []Cell) (columns []int, err error) {
	if l.Needs != "" && CellNamed(cells, l.Needs) < 0 {
		return nil, &problem.Problem{What: "Marketo left " + l.Needs + " out of an export", Next: "retry later", Err: ErrColumnMissing}
	}
	known := map[string]row.Column{}
	for _, c := range l.Columns {
		known[strings.ToLower(c.Name)] = c
	}
	for _, c := range l.Columns {
		known[c.Name] = c
	}
	columns = make([]int, len(cells))
	for i, cell := range cells {
		c, found := known[string(cell.Text)]
		if !found {
			c, found = known[strings.ToLower(string(cell.Text))]
			if !found {
				c = row.Column{Name: string(cell.Text), Type: row.Text}
			}
		}
		if columns[i], err = rows.Column(c); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

// pastEnd catches the rows that an inclusive endAt adds at `end_date`'s very end.
func (l Layout) pastEnd(text []byte) bool {
	at, known := row.ParseTime(text)
	return known && !at.Before(l.End)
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
		Next: "retry; if it stays so, fix that record in Marketo and refetch its range, which exports it anew",
	}
}
