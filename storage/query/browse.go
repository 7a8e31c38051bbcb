package query

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"tapdeck/storage/sqltext"
)

// A page ends at this many rows or bytes. A query's are longer, because each runs the query again.
const tablePageRows, queryPageRows, pageBytes = 400, 2000, 16 << 20

// Subject is what is being browsed: a query or, if Table is set, all of that table, which has about Rows rows.
type Subject struct {
	SQL   string
	Table string
	Rows  int64
	// Params may be nil. It is a pointer so that subjects can be compared.
	Params *Params
	// AsOf is the Request's.
	AsOf time.Time
}

// Request is the query of all of the subject's rows.
func (s Subject) Request() Request {
	request := Request{SQL: s.SQL, AsOf: s.AsOf}
	if s.Params != nil {
		request.Params = *s.Params
	}
	return request
}

// Move says which page to read, given the one at hand.
type Move int

// The moves. Forward and Back keep half of the page, so that scrolling has no seam.
const (
	ToStart Move = iota
	Forward
	Back
	ToEnd
)

// Page is some rows of a Subject. No cursor stays open between pages, so browsing holds up no checkpoint.
type Page struct {
	Columns []Column
	Rows    [][]Value
	// First counts the rows before these; More says that others follow.
	First int64
	More  bool
	// Tables are those that the rows come from.
	Tables []string
	// Warnings and Note are the Result's.
	Warnings []string
	Note     string
	rowids   []int64
}

// Request is a query with the values of its parameters.
type Request struct {
	SQL    string
	Params Params
	// Zone is that of the query's days. Nil is the file's.
	Zone *time.Location
	// AsOf, unless zero, has the query read the tables as they were then, and take that time for now.
	AsOf time.Time
}

// Read runs a query on the file for as long as use takes.
func Read(ctx context.Context, path string, request Request, use func(*Result) error) error {
	r, err := OpenReader(path)
	if err != nil {
		return err
	}
	defer func() { _ = r.Close() }()
	result, err := r.Run(ctx, request)
	if err != nil {
		return err
	}
	return use(result)
}

// Browse reads the page that a move leads to.
func Browse(ctx context.Context, path string, s Subject, from Page, move Move) (Page, error) {
	if s.Table != "" && s.AsOf.IsZero() {
		return browseTable(ctx, path, s, from, move)
	}
	half, skip := int64(len(from.Rows)+1)/2, int64(0)
	switch move {
	case Forward:
		skip = from.First + half
	case Back:
		skip = from.First - half
	case ToEnd:
		skip = -int64(len(from.Rows))
		err := Read(ctx, path, s.Request(), func(r *Result) error {
			return EachRow(r, func([]Value) error { skip++; return nil })
		})
		if err != nil {
			return Page{}, err
		}
	case ToStart:
	}
	return readPage(ctx, path, s.Request(), max(skip, 0), queryPageRows)
}

func readPage(ctx context.Context, path string, request Request, skip int64, most int) (page Page, err error) {
	err = Read(ctx, path, request, func(r *Result) error {
		page.Columns, page.Tables, page.Warnings, page.Note = r.Columns(), r.Tables, r.Warnings, r.Note
		size := 0
		return EachRow(r, func(row []Value) error {
			if page.First < skip {
				page.First++
				return nil
			}
			const leastRows = 4
			page.More = len(page.Rows) == most || (size > pageBytes && len(page.Rows) >= leastRows)
			if page.More {
				return io.EOF
			}
			size += KeptBytes(row)
			page.Rows = append(page.Rows, Keep(row))
			return nil
		})
	})
	return page, err
}

// browseTable goes by rowid, which finds any page of any table at once.
func browseTable(ctx context.Context, path string, s Subject, from Page, move Move) (Page, error) {
	middle := len(from.rowids) / 2
	clause := "ORDER BY 1"
	switch {
	case move == ToEnd:
		clause = "ORDER BY 1 DESC"
	case move == Forward && middle > 0:
		clause = fmt.Sprintf("WHERE _rowid_ >= %d ORDER BY 1", from.rowids[middle])
	case move == Back && middle > 0:
		clause = fmt.Sprintf("WHERE _rowid_ <= %d ORDER BY 1 DESC", from.rowids[middle])
	default:
		move = ToStart
	}
	page, err := readPage(ctx, path, Request{SQL: fmt.Sprintf("SELECT _rowid_, * FROM %s %s LIMIT %d", sqltext.Quote(s.Table), clause, tablePageRows+1)}, 0, tablePageRows)
	if err != nil {
		return page, err
	}
	if move == Forward {
		page.First = from.First + int64(middle)
	} else if move != ToStart {
		slices.Reverse(page.Rows)
		through := map[Move]int64{Back: from.First + int64(middle) + 1, ToEnd: s.Rows}[move]
		if page.More {
			page.First = max(through-int64(len(page.Rows)), 1)
		}
		page.More = move == Back
	}
	page.Columns = page.Columns[1:]
	for i, row := range page.Rows {
		page.rowids, page.Rows[i] = append(page.rowids, row[0].Int()), row[1:]
	}
	return page, nil
}
