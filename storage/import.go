package storage

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"tapdeck/internal/filelock"
	"tapdeck/internal/problem"
	"tapdeck/sources/row"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/models"
	"tapdeck/storage/sqltext"
)

const (
	// importTurn is how long an import keeps a running sync from writing, well within lockPatienceMS.
	importTurn = 2 * time.Second
	// importPause outlasts the longest sleep of a writer that waits for the lock.
	importPause      = 250 * time.Millisecond
	importConnection = "mode=rw&_mutex=no&_synchronous=FULL"
	// unfinishedImport starts the name of a table that takes more than one turn to fill.
	unfinishedImport = "_import_"
)

// ErrTableExists is wrapped by the refusal to import over a table without Replace.
var ErrTableExists = errors.New("the table exists")

// Import is a table of the user's own, to be made from outside the engine.
type Import struct {
	Table   string
	Columns []row.Column
	Replace bool
	// Sources are those whose names are reserved, besides the ones that the file knows.
	Sources []string
}

// Check refuses what Load would refuse for its name. The file need not exist.
func (im Import) Check(path string) error {
	conn := &file.Conn{Path: path}
	defer func() { _ = conn.Close() }()
	var err error
	if holdsNothing(path) {
		err = conn.Open(":memory:")
	} else {
		err = conn.Connect("mode=rw")
	}
	if err == nil {
		err = im.checkName(conn)
	}
	return conn.Explain(err)
}

// Load makes the table with all of the staged rows, or changes nothing. It creates the file if need be, and may run beside a writer.
func (im Import) Load(ctx context.Context, rows *Stage) error { return im.load(ctx, rows, importTurn) }

func (im Import) load(ctx context.Context, rows *Stage, turn time.Duration) error {
	err := ctx.Err()
	if err == nil {
		err = rows.finish()
	}
	if err == nil {
		err = im.publish(ctx, rows.conn, rows.parts, turn)
	}
	if ctx.Err() != nil && err != nil {
		return ctx.Err()
	}
	return rows.conn.Explain(err)
}

// makeOurs completes a file that is empty, or that a killed run has begun: a table in that would make it look like another program's.
func makeOurs(conn *file.Conn) error {
	if version, err := conn.FormatVersion(); err != nil || version > 0 {
		return err
	}
	db, err := Open(conn.Path)
	if err != nil {
		return err
	}
	return db.Close()
}

func holdsNothing(path string) bool {
	info, err := os.Stat(path)
	return err != nil || info.Size() == 0
}

func (im Import) checkName(conn *file.Conn) error {
	refuse := func(why string) error {
		return &problem.Problem{What: fmt.Sprintf("the name %s %s", im.Table, why), Next: "choose another with --table, such as my_" + strings.TrimLeft(im.Table, "_")}
	}
	name := strings.ToLower(im.Table)
	if strings.HasPrefix(name, "_") || strings.HasPrefix(name, "sqlite_") || name == models.PeopleTimeline {
		return refuse("is kept for tapdeck's own use")
	}
	version, err := conn.FormatVersion()
	if err != nil {
		return err
	}
	usable, err := file.UsableBookkeeping(conn, version)
	if err != nil {
		return err
	}
	owners := slices.Clone(im.Sources)
	for _, table := range []string{"_sources", "_bookmarks", "_tables"} {
		if usable[table] {
			known, err := file.Column[string](conn, "SELECT DISTINCT source FROM "+table)
			if err != nil {
				return err
			}
			owners = append(owners, known...)
		}
	}
	for _, source := range owners {
		if strings.HasPrefix(name, source+"_") {
			return refuse(fmt.Sprintf("starts with %s_, which is kept for that source's streams and models", source))
		}
	}
	claimed, err := file.ClaimedTables(conn, usable)
	if err != nil {
		return err
	}
	if _, found := claimed[name]; found {
		return refuse("is a stream's")
	}
	switch kind, err := file.Scalar[string](conn, "SELECT type FROM main.sqlite_schema WHERE name = ? COLLATE NOCASE AND type != 'trigger'", name); {
	case err != nil || kind == "":
		return err
	case kind != "table":
		return refuse("is taken by the " + kind + " of that name")
	case !im.Replace:
		return &problem.Problem{What: fmt.Sprintf("%s already has a table %s", conn.Path, im.Table), Next: "replace it with --replace, or choose another name with --table", Err: ErrTableExists}
	}
	return nil
}

// publish copies the staged rows under a hidden name, and gives the table its own in the commit that completes it.
func (im Import) publish(ctx context.Context, conn *file.Conn, parts int, turn time.Duration) (err error) {
	resolved, err := filepath.EvalSymlinks(conn.Path)
	if err != nil {
		return err
	}
	// With this pragma, the user's views of a replaced table are no obstacle, and stay as they are.
	if err := conn.Exec("PRAGMA legacy_alter_table = ON"); err != nil {
		return err
	}
	if err := conn.BeginBesideWriter(ctx); err != nil {
		return err
	}
	if err := errors.Join(im.checkName(conn), dropAbandonedImports(conn, resolved)); err != nil {
		return err
	}
	name := unfinishedImport + strings.ToLower(rand.Text())
	claim := flock.New(resolved + name)
	defer func() {
		if err != nil && claim.Locked() {
			_ = conn.Exec("ROLLBACK")
			_ = conn.Exec(fmt.Sprintf("PRAGMA busy_timeout = %d; DROP TABLE IF EXISTS main.%s", file.LockPatienceMS, name))
		}
		_ = filelock.Remove(claim)
	}()
	if err := im.create(conn, "main."+name); err != nil {
		return err
	}
	flusher, err := startFlusher(resolved)
	if err != nil {
		return err
	}
	defer func() { _ = flusher.stop() }()
	began := time.Now()
	for part := range parts {
		if err := errors.Join(ctx.Err(), conn.Exec(fmt.Sprintf("INSERT INTO main.%s SELECT * FROM %s", name, partName(part)))); err != nil {
			return err
		}
		flusher.wrote(partBytes)
		if time.Since(began) < turn || !hasWriter(resolved) {
			continue
		}
		if err := errors.Join(claim.Lock(), conn.Exec("COMMIT")); err != nil {
			return err
		}
		time.Sleep(importPause)
		if err := conn.BeginBesideWriter(ctx); err != nil {
			return err
		}
		began = time.Now()
	}
	if err := im.checkName(conn); err != nil {
		return err
	}
	return conn.Exec(fmt.Sprintf("DROP TABLE IF EXISTS main.%s; ALTER TABLE main.%s RENAME TO %[1]s; COMMIT", sqltext.Quote(im.Table), name))
}

func hasWriter(resolved string) bool {
	_, err := os.Stat(resolved + "-lock")
	return err == nil
}

// dropAbandonedImports clears up after those that were killed between two turns. A live one holds a lock of its table's name,
// which it takes before the table's first commit and keeps past its last, so either may be left without the other.
func dropAbandonedImports(conn *file.Conn, resolved string) error {
	pattern := unfinishedImport + strings.Repeat("[a-z2-7]", 26)
	names, err := file.Column[string](conn, "SELECT name FROM main.sqlite_schema WHERE type = 'table' AND name GLOB ?", pattern)
	beside, _ := os.ReadDir(filepath.Dir(resolved))
	for _, file := range beside {
		name, ours := strings.CutPrefix(file.Name(), filepath.Base(resolved))
		if isClaim, _ := filepath.Match(pattern, name); ours && isClaim && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		claim := flock.New(resolved + name)
		if free, _ := claim.TryLock(); free {
			err = errors.Join(err, conn.Exec("DROP TABLE IF EXISTS main."+name), filelock.Remove(claim))
		}
	}
	return err
}
