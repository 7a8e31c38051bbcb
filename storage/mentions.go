package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/sqlite"
	"tapdeck/storage/sqltext"
)

// mentioning lists the rows, other than the person's own, with a value that names them. It reads every value of the table.
func (pf personFinder) mentioning(h candidate, theirs string, list *Forgotten) (rows []int64, err error) {
	clean, onlyEmails := h.cleaner(list, ""), h.role == syncedRows || h.role == usersOwn
	namesThem := func(value []byte) bool {
		if len(value) == 0 || (onlyEmails && nextAtSign(value, 0) < 0) {
			return false
		}
		text := string(value)
		return clean(text) != text
	}
	rowid := "_rowid_"
	if h.WithoutRowid {
		rowid = "0"
	}
	const mostResultColumns = 2000
	for names := range slices.Chunk(h.texts(), mostResultColumns-1) {
		query := fmt.Sprintf("SELECT %s, %s FROM %s WHERE NOT coalesce(%s, 0)", rowid, file.QuoteAll(names), sqltext.Quote(h.name), theirs)
		err = errors.Join(err, eachRow(pf.conn, query, func(cells []sqlite.Cell, text []byte) {
			for _, cell := range cells[1:] {
				if _, _, value := cell.Value(text); namesThem(value) {
					_, id, _ := cells[0].Value(text)
					rows = append(rows, id)
					return
				}
			}
		}))
	}
	return rows, err
}

// eachRow goes past the driver, which is too slow for a whole file. It reads on while use runs, which must leave the connection alone.
func eachRow(conn *file.Conn, query string, use func(cells []sqlite.Cell, text []byte)) error {
	statement, _, err := conn.Direct.Prepare(query)
	if err != nil {
		return err
	}
	width := statement.Width()
	cursor, err := statement.Open(context.Background())
	if err != nil {
		statement.Close()
		return err
	}
	defer cursor.Close()
	type batch struct {
		cells []sqlite.Cell
		text  []byte
	}
	var batches [2]batch
	var using sync.WaitGroup
	defer using.Wait()
	for i := 0; err == nil; i++ {
		var fetched batch
		fetched.cells, fetched.text, err = cursor.Fetch()
		b := &batches[i%len(batches)]
		b.cells, b.text = append(b.cells[:0], fetched.cells...), append(b.text[:0], fetched.text...)
		using.Wait()
		using.Go(func() {
			for row := range slices.Chunk(b.cells, width) {
				use(row, b.text)
			}
		})
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
