package singer

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"

	"tapdeck/internal/names"
	"tapdeck/internal/secretname"
	"tapdeck/sources"
	"tapdeck/sources/internal/likeness"
	"tapdeck/sources/row"
)

const (
	accountMemory = "account"
	// mostCompared bounds the messages of a run that only compares.
	mostCompared = 20_000
)

var (
	accountName = regexp.MustCompile(`(?i)account|tenant|domain|host|url|org|instance|shop|site|workspace|project|repo|database|dbname|user|company|customer|client|email|login|server|endpoint|uri$|dsn|bucket|(^|[_-])(ids?|port|db)$|(?-i:[a-z]I[dD]s?$)`)
	errCompared = errors.New("enough records to compare")
)

// accountKeys is the salted hash of the settings that may choose the account. Its JSON is part of the file format.
type accountKeys struct {
	Salt string `json:"salt"`
	Hash string `json:"hash"`
}

// accountKeys returns those of the last run and the present ones, which have no hash if there are none.
func (t tap) accountKeys() (last, now accountKeys) {
	last = sources.Recall(t.Memory, accountMemory, accountKeys{Salt: rand.Text()})
	var config map[string]any
	_ = json.Unmarshal(t.readConfig(), &config) // The tap reports a config that it cannot read.
	settings := map[string]any{}
	maps.Copy(settings, config)
	for _, a := range t.arguments() {
		if a.flag != "" {
			settings[a.flag] = a.value
		}
	}
	maps.DeleteFunc(settings, func(name string, value any) bool { return !choosesAccount(name, value) })
	now.Salt = last.Salt
	if len(settings) > 0 {
		now.Hash = fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, now.Salt, settings)))
	}
	return last, now
}

// choosesAccount goes by a setting's name, or that of one within it.
func choosesAccount(name string, value any) bool {
	if items, isList := value.([]any); isList && slices.ContainsFunc(items, func(item any) bool { return choosesAccount("", item) }) {
		return true
	}
	members, _ := value.(map[string]any)
	for inner, v := range members {
		if choosesAccount(inner, v) {
			return true
		}
	}
	return secretname.Mentioned(name) || accountName.MatchString(name)
}

// noteAccountKeys follows a run, in which a tap may have put a new token in its own config.
func (t tap) noteAccountKeys(ctx context.Context) error {
	if last, now := t.accountKeys(); last != now {
		return sources.Remember(context.WithoutCancel(ctx), t.Memory, accountMemory, now)
	}
	return nil
}

// compareRecords runs the tap without a state, stores nothing, and sets its first records against the file.
func (t tap) compareRecords(ctx context.Context, w sources.Watcher, c Catalog, file sources.FileRows) (string, error) {
	trial := &trial{file: file, catalog: c, tables: t.recallTables(c), streams: map[string]*likeness.Comparison{}}
	chosen := map[*Entry]bool{}
	for _, e := range c.Streams {
		chosen[e] = trial.tables.Names[e.id()] != ""
	}
	dir, remove, err := makeFolder(w.Log())
	if err != nil {
		return "", err
	}
	defer remove()
	catalogFile, err := writeCatalog(dir, c, chosen)
	if err != nil {
		return "", err
	}
	attempts := [][]string{{t.flag, catalogFile}}
	if len(c.Streams) == 0 {
		attempts = [][]string{nil}
	} else if t.flag == "auto" {
		attempts = [][]string{{catalogFlag, catalogFile}, {propertiesFlag, catalogFile}}
	}
	w.Log().Info("the tap's credentials have changed; comparing its first records with the file")
	var failure error
	for i := 0; i < len(attempts) && len(trial.streams) == 0; i++ {
		err = t.run(ctx, w, attempts[i], trial.read)
		if i == 0 || err == nil || len(trial.streams) > 0 {
			failure = err
		}
	}
	var verdicts []likeness.Verdict
	for _, name := range slices.Sorted(maps.Keys(trial.streams)) {
		if one := trial.streams[name]; one != nil {
			if err := one.Flush(); err != nil {
				return "", err
			}
			// A stream that was cut short may have had the stored records still to come, and a tap may send only recent ones.
			if v := one.Verdict(); one.Shares() || (v.Sure && (failure == nil || one.Enough())) {
				verdicts = append(verdicts, v)
			}
		}
	}
	if ctx.Err() != nil || (verdicts == nil && failure != nil && !errors.Is(failure, errCompared)) {
		return "", cmp.Or(ctx.Err(), failure)
	}
	return likeness.Decide(verdicts)
}

// trial takes the messages of a run that only compares.
type trial struct {
	file    sources.FileRows
	catalog Catalog
	tables  *tables
	// streams are those that have sent a record, by the tap's name; one without stored rows is nil.
	streams map[string]*likeness.Comparison
}

func (r *trial) read(out io.Reader) error {
	lines, keys := bufio.NewScanner(out), map[string][]string{}
	lines.Buffer(nil, row.MaxRowBytes)
	for n := 0; lines.Scan(); n++ {
		var m struct {
			Stream string          `json:"stream"`
			Record json.RawMessage `json:"record"`
			Key    json.RawMessage `json:"key_properties"`
		}
		_ = json.Unmarshal(lines.Bytes(), &m) // The real run reports a bad line.
		if m.Key != nil {
			keys[m.Stream] = texts(m.Key)
		}
		if m.Record != nil {
			if err := r.add(m.Stream, keys[m.Stream], m.Record); err != nil {
				return err
			}
		}
		if n == mostCompared {
			return errCompared
		}
	}
	return lines.Err()
}

func (r *trial) add(stream string, key []string, record []byte) (err error) {
	one, begun := r.streams[stream]
	if !begun {
		id := stream
		if at := slices.IndexFunc(r.catalog.Streams, func(e *Entry) bool { return e.id() == stream || e.Name() == stream }); at >= 0 {
			id = r.catalog.Streams[at].id()
			if len(key) == 0 {
				key = r.catalog.Streams[at].key()
			}
		}
		one, err = likeness.New(r.file, cmp.Or(r.tables.Names[id], names.SnakeCase(stream)), key)
		r.streams[stream] = one
	}
	if err != nil || one == nil || one.Enough() {
		return err
	}
	return one.Add(record, nil)
}
