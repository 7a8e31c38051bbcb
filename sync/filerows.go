package sync

import (
	"regexp"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/storage"
	"tapdeck/sync/internal/commit"
)

// fileRows implements sources.FileRows for one source's tables.
type fileRows struct {
	writer *commit.Writer
	saved  storage.Saved
	source string
}

// table is the stream's own or, if only extracts have fetched it, theirs.
func (f fileRows) table(stream string) string {
	largest := f.source + "_" + stream
	if f.saved.Rows[largest] > 0 {
		return largest
	}
	extracts := storage.Table{Source: f.source, Stream: sources.Stream{Name: stream}, Extract: true}.Name()
	for name, rows := range f.saved.Rows {
		if suffix, is := strings.CutPrefix(name, extracts); is && extractSuffix.MatchString(suffix) && rows > f.saved.Rows[largest] {
			largest = name
		}
	}
	return largest
}

var extractSuffix = regexp.MustCompile(`^(_[0-9a-f]{8})?$`)

// look takes its turn on the writer's connection.
func look[T any](writer *commit.Writer, get func(*storage.DB) (T, error)) (found T, err error) {
	err = writer.CommitAlone(func(commit.Sink) (err error) {
		found, err = get(writer.File)
		return err
	})
	return found, err
}

func (f fileRows) Sample(stream string, fields ...string) ([][]string, error) {
	return look(f.writer, func(file *storage.DB) ([][]string, error) { return file.Stored.Sample(f.table(stream), fields) })
}

func (f fileRows) Find(stream string, key []string, values [][]string) ([]map[string]string, error) {
	return look(f.writer, func(file *storage.DB) ([]map[string]string, error) {
		return file.Stored.Find(f.table(stream), key, values)
	})
}

func (f fileRows) LastRead(stream string) (time.Time, error) {
	return look(f.writer, func(file *storage.DB) (time.Time, error) { return file.Stored.LastRead(f.table(stream)) })
}

func (f fileRows) host() (string, error) {
	return look(f.writer, func(file *storage.DB) (string, error) { return file.Hosts.Host(f.source) })
}
