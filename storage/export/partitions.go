package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"tapdeck/storage/query"
)

const (
	dayColumn = "day"
	// noDay is what Hive, Spark and DuckDB read as null.
	noDay = "__HIVE_DEFAULT_PARTITION__"
	// asOfColumn changes whenever a row is read again, which is no reason to write it again.
	asOfColumn = "_as_of"
)

// ErrBadFolder marks a refusal that running the export again will not fix.
var ErrBadFolder = errors.New("the folder cannot take the export")

// Summary is what ToFolder did. It counts the rows that the folder now holds, and files.
type Summary struct {
	Rows                        int64
	Written, Unchanged, Removed int
}

// ToFolder brings a folder of Parquet up to date. Nothing in it changes until every new file is ready.
func ToFolder(ctx context.Context, dir string, dump *query.Dump, warn func(string)) (s Summary, err error) {
	f, err := openFolder(ctx, dir, dump)
	if err != nil {
		return s, err
	}
	defer f.close()
	for _, table := range dump.Tables {
		t := partitioned{DumpTable: table, dump: dump, folder: f}
		rows, err := t.export(ctx, func(warning string) { warn(table.Name + "." + warning) })
		if err != nil {
			return s, fmt.Errorf("cannot export %s: %w", t.Name, err)
		}
		s.Rows += rows
	}
	s.Written, s.Unchanged = len(f.staged), len(f.wanted)-len(f.staged)
	s.Removed, err = f.commit()
	return s, err
}

// partitioned is a table with one schema, divided by day. "" is the day of rows that have none.
type partitioned struct {
	query.DumpTable
	dump   *query.Dump
	folder *folder
	names  []string
	types  []valueType
	days   map[string]*content
	proof  proof
}

// export stages the files that differ, and returns how many rows the table has.
func (t *partitioned) export(ctx context.Context, warn func(string)) (rows int64, err error) {
	columns, profiles, err := t.columns(ctx)
	if err != nil {
		return 0, err
	}
	source, files := t.source(profiles), t.folder.found[folderOf(t.Name)]
	if proven, ok := provenBy(source, files); ok {
		for place, f := range files {
			t.folder.wanted[place], rows = true, rows+f.rows
		}
		for _, warning := range proven.Warnings {
			warn(warning)
		}
		return rows, nil
	}
	t.TimesInUTC = t.TimeColumn != ""
	t.days, err = scan(ctx, t.dump, t.DumpTable, profiles)
	if errors.Is(err, errNotInUTC) {
		t.TimesInUTC = false
		t.days, err = scan(ctx, t.dump, t.DumpTable, profiles)
	}
	if err != nil {
		return 0, err
	}
	var reserved []string
	if t.TimeColumn != "" {
		// Readers would replace the values of a column with this name by the folder's.
		reserved = []string{dayColumn}
	}
	t.names = parquetNames(columns, reserved...)
	t.types, t.proof.Warnings = typesOf(profiles)
	for _, warning := range t.proof.Warnings {
		warn(warning)
	}
	digests := map[string]string{}
	for day, c := range t.days {
		digests[t.place(day)], rows = t.digest(day), rows+c.rows
	}
	// A warning that quotes a value would keep it in other days' files after its row is erased.
	if source != "" && !slices.ContainsFunc(profiles, func(p profile) bool { return p.misfits > 0 }) {
		t.proof.Hash = proofHash(source, digests)
	}
	return rows, t.stageChanges(ctx)
}

func (t *partitioned) columns(ctx context.Context) ([]query.Column, []profile, error) {
	result, err := t.dump.Rows(ctx, query.DumpTable{Name: t.Name}, query.Span{})
	if err != nil {
		return nil, nil, err
	}
	defer result.Close()
	profiles, err := profilesOf(result.Columns(), result)
	return result.Columns(), profiles, err
}

// source is all that decides the table's files, or "" if only its rows can tell.
func (t *partitioned) source(profiles []profile) string {
	fingerprint := t.dump.Fingerprint(t.DumpTable)
	if fingerprint == "" {
		return ""
	}
	var stated []valueType
	for _, p := range profiles {
		stated = append(stated, p.stated)
	}
	return fmt.Sprintf("%q %q %q", fingerprint, t.TimeColumn, stated)
}

var unsafeInName = regexp.MustCompile(`[^\pL\pN_ -]`)

func folderOf(table string) string {
	return cmp.Or(unsafeInName.ReplaceAllStringFunc(table, func(r string) string {
		return "%" + strings.ReplaceAll(fmt.Sprintf("% X", r), " ", "%")
	}), "%")
}

func (t *partitioned) place(day string) string {
	dir := folderOf(t.Name)
	if t.TimeColumn == "" {
		return path.Join(dir, dataFile)
	}
	return path.Join(dir, dayColumn+"="+cmp.Or(day, noDay), dataFile)
}

func (t *partitioned) digest(day string) string {
	return fmt.Sprintf("%x", xxh3.HashString128(fmt.Sprintf("%d %q %q %v", parquetLayout, t.names, t.types, t.days[day].sum)).Bytes())
}

// stageChanges reads the days that differ from the folder's a second time, and writes them.
func (t *partitioned) stageChanges(ctx context.Context) error {
	var changed []string
	staged := map[string]string{}
	for _, day := range slices.Sorted(maps.Keys(t.days)) {
		if current, err := t.folder.want(t.place(day), t.digest(day)); err != nil {
			return err
		} else if !current {
			changed, staged[day] = append(changed, day), t.folder.stage(t.place(day))
		}
	}
	jobs := t.jobsFor(changed)
	return t.dump.SideBySide(ctx, len(jobs), func(ctx context.Context, dump *query.Dump, i int) error {
		return t.writeDays(ctx, dump, jobs[i], staged)
	})
}
