package storage

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/sqltext"
)

// Privacy keeps forgotten people and excluded fields out of the file.
type Privacy struct {
	conn      *file.Conn
	tx        *transaction
	remover   *remover
	notices   *notices
	forgotten atomic.Pointer[Forgotten]
}

// Request names a person to forget.
type Request struct {
	Kind  sources.Identifier
	Value string
	// Streams are the connectors', for the tables of an earlier version.
	Streams []sources.Stream
}

// Trace is what one table has of a person.
type Trace struct {
	Table string
	// Rows are theirs, and Mentions are the other rows that name them.
	Rows, Mentions int64
	// UsersOwn marks a table that tapdeck does not change.
	UsersOwn bool
}

// Find reports what Forget would, and changes nothing.
func Find(path string, request Request) (traces []Trace, err error) {
	conn, err := file.OpenReadOnly(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = conn.Close() }()
	version, err := conn.FormatVersion()
	if err != nil || version == 0 {
		return nil, conn.Explain(cmp.Or(err, conn.NotMade()))
	}
	_, candidates, who, err := peopleIn(conn).identify(version, request)
	for i := 0; err == nil && i < len(candidates); i++ {
		var found matches
		found, err = peopleIn(conn).search(candidates[i], who)
		if found.Rows+found.Mentions > 0 {
			traces = append(traces, found.Trace)
		}
	}
	return traces, conn.Explain(cmp.Or(conn.Undisturbed(), err))
}

func (pf personFinder) identify(version int, request Request) (records map[string]*file.Record, candidates []candidate, who person, err error) {
	who = person{}
	who.add("", request.Kind, request.Value)
	records, err = pf.declare(version, request.Streams)
	if err == nil {
		candidates, err = pf.candidates(records)
	}
	if err == nil && request.Kind != sources.Email {
		err = pf.placeID(candidates, who, newIdentifier("", request.Kind, request.Value))
	}
	if err == nil {
		err = pf.trace(candidates, who)
	}
	return records, candidates, who, err
}

// Forget removes a person and remembers to keep them out, in one commit. It then rewrites
// the file, even if nothing was found, so that a second call completes one that was cut short.
func (p *Privacy) Forget(request Request) error {
	err := p.tx.write(func() error {
		records, candidates, who, err := peopleIn(p.conn).identify(len(file.Migrations), request)
		for _, r := range records {
			err = errors.Join(err, storeRecord(p.conn, r))
		}
		if err != nil {
			return err
		}
		// An id that an earlier call has removed must not now spread to every account.
		asked := newIdentifier("", request.Kind, request.Value)
		if f := p.Forgotten(); f != nil && asked.kind == sources.LeadID && len(who) == 1 && who[asked] && f.has(asked) {
			return nil
		}
		if err := errors.Join(p.erase(candidates, who), emptyTotals(p.conn)); err != nil {
			return err
		}
		return p.eraseFields(candidates, p.Forgotten())
	})
	if err != nil {
		return errors.Join(err, p.tx.rollback())
	}
	if err := p.tx.commit(); err != nil {
		return err
	}
	if err := p.conn.Explain(p.rewrite()); err != nil {
		return &problem.Problem{What: "the person's rows are removed, but their bytes are still in " + p.conn.Path + " or its WAL: " + err.Error(), Next: "then run the same command again", Err: err}
	}
	return nil
}

// rewrite leaves no old page behind: earlier updates have left copies in free space, which deleting does not reach.
func (p *Privacy) rewrite() error {
	p.tx.flusher.checkpointing.Lock()
	defer p.tx.flusher.checkpointing.Unlock()
	if err := p.conn.Exec("VACUUM"); err != nil {
		return err
	}
	var busy, pages, copied int64
	if err := p.conn.Scan("PRAGMA wal_checkpoint(TRUNCATE)", nil, &busy, &pages, &copied); err != nil || busy == 0 {
		return err
	}
	return &problem.Problem{What: "another program is reading the file", Next: "close it", Err: ErrUnavailable}
}

func (p *Privacy) erase(candidates []candidate, who person) error {
	if err := p.rememberForgotten(who); err != nil {
		return err
	}
	// Versions go before their table, whose rows tell which are the person's.
	for _, h := range slices.Backward(candidates) {
		if h.role == usersOwn || h.role == ownRecords {
			continue
		}
		found, err := peopleIn(p.conn).search(h, who)
		if err == nil && found.Rows+found.Mentions > 0 {
			err = p.eraseFrom(h, found)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// matches is a Trace with what picks its rows.
type matches struct {
	Trace
	condition string
	edits     []cellEdit
}

// cellEdit is a value without the person.
type cellEdit struct {
	row          int64
	column, text string
}

// cleaner takes the forgotten out of one of the table's values.
func (h candidate) cleaner(f *Forgotten, column string) func(string) string {
	switch h.role {
	case journalLines:
		return f.withoutNames
	case savedState:
		return f.cleanState
	default:
		return func(text string) string { return f.withoutEmailsIn(h.naming[column], text) }
	}
}

// texts are the columns in which a person may be mentioned.
func (h candidate) texts() (names []string) {
	free := []string{"url", "request_body", "error_body", "message", "context", "error", "code", "state", "value", "name"}
	for _, c := range h.Columns {
		if (h.role != journalLines && h.role != savedState) || slices.Contains(free, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (pf personFinder) search(h candidate, who person) (found matches, err error) {
	found.Trace = Trace{Table: h.name, UsersOwn: h.role == usersOwn}
	if found.condition, err = pf.rowsOf(h, who); err != nil {
		return found, err
	}
	if found.condition, err = pf.withEarlierRows(h, who, found.condition); err != nil {
		return found, err
	}
	found.Rows, err = file.Scalar[int64](pf.conn, fmt.Sprintf("SELECT count(*) FROM %s WHERE %s", sqltext.Quote(h.name), found.condition))
	if err != nil || h.searched || h.role == ownRecords || len(h.texts()) == 0 {
		return found, err
	}
	list := who.list()
	mentioning, err := pf.mentioning(h, found.condition, list)
	found.Mentions = int64(len(mentioning))
	if err != nil || found.UsersOwn || len(mentioning) == 0 {
		return found, err
	}
	found.edits, err = pf.edits(h, mentioning, list)
	rows := map[int64]bool{}
	for _, e := range found.edits {
		rows[e.row] = true
	}
	found.Mentions = int64(len(rows))
	return found, err
}

func (pf personFinder) edits(h candidate, rows []int64, list *Forgotten) (edits []cellEdit, err error) {
	for _, name := range h.texts() {
		cell, clean := cellEdit{column: name}, h.cleaner(list, name)
		err = errors.Join(err, pf.conn.Each(fmt.Sprintf("SELECT _rowid_, %s FROM %s WHERE _rowid_ IN (%s) AND typeof(%[1]s) IN ('text', 'blob')",
			sqltext.Quote(name), sqltext.Quote(h.name), file.IntegerList(rows)), nil, []any{&cell.row, &cell.text}, func() error {
			if text := clean(cell.text); text != cell.text {
				edits = append(edits, cellEdit{cell.row, name, text})
			}
			return nil
		}))
	}
	return edits, err
}

func (p *Privacy) eraseFrom(h candidate, found matches) error {
	// A row whose key names them cannot be kept under another.
	var keyed []int64
	for _, e := range found.edits {
		if slices.Contains(h.Key, e.column) {
			keyed = append(keyed, e.row)
		} else if err := p.conn.Exec(fmt.Sprintf("UPDATE %s SET %s = ? WHERE _rowid_ = ?", sqltext.Quote(h.name), sqltext.Quote(e.column)), e.text, e.row); err != nil {
			return err
		}
	}
	gone, err := p.remover.remove(removal{table: h.name, where: fmt.Sprintf("%s OR _rowid_ IN (%s)", found.condition, file.IntegerList(keyed))})
	if err != nil || gone == 0 {
		return err
	}
	return p.noteRemoval(h, gone)
}

// noteRemoval keeps the table from looking edited by hand.
func (p *Privacy) noteRemoval(h candidate, gone int64) error {
	r, err := file.RecordOf(p.conn, cmp.Or(h.versionsOf, h.name))
	if r == nil {
		return err
	}
	if h.versionsOf != "" {
		return countVersions(p.conn, r)
	}
	r.Rows, r.Ends = max(r.Rows-gone, 0), ""
	if r.Edit == "" {
		r.Ends, err = file.EndsOf(p.conn, h.name, h.Key)
	}
	return errors.Join(err, storeRecord(p.conn, r))
}
