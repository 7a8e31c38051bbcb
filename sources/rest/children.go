package rest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"tapdeck/internal/show"
	"tapdeck/sources"
	"tapdeck/sources/internal/paging"
	"tapdeck/sources/jsonrow"
	"tapdeck/sources/row"
)

const (
	mostParents = 1_000_000
	// parentColumn names the parent where its key has several columns, since a sweep goes by one.
	parentColumn = "parent.key"
)

// parent is what a child's request and rows need of a record above it.
type parent struct {
	// fields are by placeholder, and by column of the inherited key. lacks is a placeholder without a value.
	fields map[string]value
	lacks  string
}

// packed is a parent in a fraction of the memory.
type packed string

func (p parent) pack() packed {
	encoded, _ := json.Marshal(p.fields)
	return packed(encoded)
}

func (p packed) unpack() (whole parent) {
	_ = json.Unmarshal([]byte(p), &whole.fields)
	return whole
}

// wantedOf are the placeholders of this resource and of all below it, which may name an ancestor's field.
func (l *list) wantedOf(ancestor string) (fields []string) {
	for _, r := range l.resources {
		for _, name := range r.placeholders() {
			if strings.HasPrefix(name, ancestor+".") {
				fields = append(fields, name)
			}
		}
	}
	return fields
}

// parentFrom takes a record of the list above, and the parent of that.
func (l *list) parentFrom(record []byte, grandparent parent) parent {
	p, prefix := parent{fields: map[string]value{}}, l.above.name+"."
	for name, v := range grandparent.fields {
		if slices.ContainsFunc(l.ancestors, func(r *resource) bool { return strings.HasPrefix(name, r.name+".") }) {
			p.fields[name] = v
		}
	}
	for _, name := range slices.Concat(l.inheritedKey(), l.wantedOf(l.above.name)) {
		if field, own := strings.CutPrefix(name, prefix); own {
			p.fields[name] = bytes.Clone(jsonrow.Lookup(record, field))
		}
	}
	for _, name := range l.placeholders() {
		if p.fields[name] == nil {
			p.fields[name] = bytes.Clone(jsonrow.Lookup(record, name))
		}
		if v := p.fields[name]; isNull(v) || textOf(v) == "" || v[0] == '{' {
			p.lacks = name
		}
	}
	return p
}

// column is the one that tells a row's parent, and id that parent's value in it.
func (l *list) column() string {
	if key := l.inheritedKey(); len(key) == 1 {
		return key[0]
	}
	return parentColumn
}

func (l *list) idOf(p parent) string {
	var values []value
	for _, column := range l.inheritedKey() {
		values = append(values, p.fields[column])
	}
	if len(values) == 1 {
		return textOf(values[0])
	}
	encoded, _ := json.Marshal(values)
	return string(encoded)
}

func isGone(err error) bool { return hasStatus(err, http.StatusNotFound, http.StatusGone) }

// parents lists those that have what the request needs, by id.
func (l *list) parents(ctx context.Context, watcher sources.Watcher) (map[string]packed, error) {
	grandparents, all := map[string]packed{"": ""}, map[string]packed{}
	var err, lacking error
	if l.above.above != nil {
		if grandparents, err = l.above.parents(ctx, watcher); err != nil {
			return nil, err
		}
	}
	for _, one := range grandparents {
		grandparent := one.unpack()
		w := &walk{list: l.above, watcher: watcher, asked: ask{parent: grandparent.fields}, use: func(record []byte) error {
			if p := l.parentFrom(record, grandparent); p.lacks != "" {
				lacking = l.missingField("path", p.lacks, record)
			} else if all[l.idOf(p)] = p.pack(); len(all) > mostParents {
				return l.mistake("parent", fmt.Sprintf("has more than the limit of %d records", mostParents), "narrow it with params")
			}
			return nil
		}}
		if err := w.run(ctx, progress{}); err != nil && (l.above.above == nil || !isGone(err)) {
			return nil, err
		}
	}
	if lacking != nil && len(all) > 0 {
		l.warnOnce(watcher, "lacking", "some parents are passed over: "+lacking.Error())
		return all, nil
	}
	return all, lacking
}

// childPosition holds for one signature and one type of id.
type childPosition struct {
	Of     string          `json:"of"`
	Within json.RawMessage `json:"within"`
	// Found means that the server has had the path for some parent.
	Found bool `json:"found,omitempty"`
}

// signed puts a read's positions under a signature.
type signed struct {
	row.Output
	at *childPosition
}

func (s signed) Checkpoint(ctx context.Context, within json.RawMessage) error {
	s.at.Within = within
	return row.Checkpoint(ctx, s.Output, s.at)
}

// readChildren goes in order of number where it can, so that a resumed read meets the parents that are new.
func (l *list) readChildren(ctx context.Context, task sources.Task) (sources.Outcome, error) {
	parents, err := l.parents(ctx, task.Watcher)
	if err != nil {
		return sources.Outcome{}, err
	}
	number := func(id string) (int64, bool) {
		n, whole := row.ParseInteger([]byte(id))
		return n, whole && fmt.Sprint(n) == id
	}
	if !slices.ContainsFunc(slices.Collect(maps.Keys(parents)), func(id string) bool { _, whole := number(id); return !whole }) {
		return sources.Outcome{}, readEach(ctx, l, task, parents, number)
	}
	return sources.Outcome{}, readEach(ctx, l, task, parents, func(id string) (string, bool) { return id, true })
}

func readEach[ID paging.ID](ctx context.Context, l *list, task sources.Task, parents map[string]packed, parseID func(string) (ID, bool)) error {
	at, err := sources.Resume(task.Position, childPosition{})
	if err != nil {
		return err
	}
	if of := fmt.Sprintf("%s/%T", l.signature(), *new(ID)); at.Of != of || !at.Found {
		at = childPosition{Of: of}
	}
	task.Position, task.Output = at.Within, signed{task.Output, &at}
	rows, listed := l.newTable(task), false
	var gone error
	var alike sameness
	return paging.Children[ID]{
		Rows: rows.Rows, Column: l.column(),
		Parents: func(ctx context.Context) (ids []ID, err error) {
			if listed {
				// A path that no parent has is a mistake.
				parents, err = l.parents(ctx, task.Watcher)
				if !at.Found && len(parents) > 1 {
					err = cmp.Or(err, gone)
				}
			}
			listed = true
			for text := range parents {
				if id, fits := parseID(text); fits {
					ids = append(ids, id)
				}
			}
			return slices.Sorted(slices.Values(ids)), err
		},
		ReadOne: func(ctx context.Context, id ID) (bool, error) {
			walked, err := l.readOne(ctx, task.Watcher, rows, parents[fmt.Sprint(id)].unpack())
			alike.add(walked)
			if alike.count == len(parents) && alike.count > 2 && !placeholder.MatchString(l.path) {
				l.warnOnce(task.Watcher, "alike", fmt.Sprintf("every one of %s has the same %s, so the server may ignore the parent's field; check resources.%[2]s", l.parent, l.name))
			}
			if isGone(err) {
				gone = err
				return false, nil
			}
			at.Found = true
			return true, err
		},
		Warn: func(unread []string) {
			task.Watcher.Log().Warn(fmt.Sprintf("the server finds no %s for %s of %s, such as %.60s; their stored rows stay", l.name, show.Plural(int64(len(unread)), "record"), l.parent, unread[0]))
		},
	}.Read(ctx, task)
}

// sameness counts the parents whose children are those of the first.
type sameness struct {
	first progress
	count int
}

func (s *sameness) add(walked progress) {
	if s.count == 0 {
		s.first = walked
	}
	if walked.Records > 0 && walked.Records == s.first.Records && walked.Sum == s.first.Sum {
		s.count++
	}
}

func (l *list) readOne(ctx context.Context, watcher sources.Watcher, rows *table, p parent) (progress, error) {
	inherited := map[string]value{}
	for _, column := range l.inheritedKey() {
		inherited[column] = p.fields[column]
	}
	if l.column() == parentColumn {
		inherited[parentColumn] = textValue(l.idOf(p))
	}
	w := &walk{list: l, watcher: watcher, asked: ask{parent: p.fields}, use: func(object []byte) error { return rows.add(ctx, object, inherited) }}
	err := w.run(ctx, progress{})
	return w.progress, err
}
