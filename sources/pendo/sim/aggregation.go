package sim

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"mime"
	"net/http"
	"slices"
	"strings"
)

// step is one stage of a pipeline. It may reorder or reuse the slice it is given.
type step func(rows []*Row) []*Row

// query parses and runs one aggregation.
type query struct {
	*call
	opts   *Options
	nowMs  int64
	series *series // nil for sources that are not events
	steps  []step
	// apps is how many the source names by id. sorted and matched are the most rows that a sort and a limit got.
	apps, sorted, matched int
}

func (a api) routeAggregation(c *call) func() reply {
	q := &query{call: c, opts: a.opts, nowMs: a.opts.Clock.Now().UnixMilli()}
	if err := q.parse(); err != nil {
		c.span = 0
		return rejected(err.Error())
	}
	return func() reply {
		now, source := a.opts.Clock.Now(), a.store.table(c.Source)
		if q.series != nil {
			source = source.between(q.series.from, q.series.to)
		}
		rows := source.visible(now)
		for _, run := range q.steps {
			rows = run(rows)
		}
		if q.exceeds(a.opts.Memory, len(rows)) {
			return plain(cmp.Or(a.opts.Memory.Status, http.StatusBadRequest), "Query exceeded memory limit")
		}
		head := fmt.Sprintf(`{"startTime":%d`, now.UnixMilli())
		switch {
		case len(rows) > 0 || a.opts.Empty == EmptyArray:
			return success(head+`,"results":[`, rows, "]}")
		case a.opts.Empty == EmptyNull:
			head += `,"results":null`
		}
		return success(head, nil, "}")
	}
}

func (q *query) exceeds(most MemoryLimit, rows int) bool {
	over := func(n, limit int) bool { return limit > 0 && n > limit }
	return over(cmp.Or(q.Limit, math.MaxInt), most.Limit) || over(q.sorted, most.Sorted) || over(max(q.matched, rows), most.Matched) || (most.OneApp && q.apps != 1)
}

// object checks that v is a JSON object with no key but the known ones.
func object(v any, what string, known ...string) (Record, error) {
	fields, ok := v.(Record)
	if !ok {
		return nil, fmt.Errorf("%s must be an object", what)
	}
	for name := range fields {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("unknown parameter '%s' in %s", name, what)
		}
	}
	return fields, nil
}

// single returns the one member of a JSON object.
func single(v any) (name string, value any, ok bool) {
	fields, _ := v.(Record)
	if len(fields) != 1 {
		return "", nil, false
	}
	name = slices.Collect(maps.Keys(fields))[0]
	return name, fields[name], true
}

func (q *query) pipeline() ([]any, error) {
	if kind, _, _ := mime.ParseMediaType(q.http.Header.Get("Content-Type")); kind != "application/json" {
		return nil, errors.New("content type must be application/json")
	}
	decoded, err := decodeJSON([]byte(q.Body))
	if err != nil || !json.Valid([]byte(q.Body)) {
		return nil, errors.New("the body is not JSON")
	}
	body, err := object(decoded, "the body", "request", "response")
	if err != nil {
		return nil, err
	}
	if name, kind, _ := single(body["response"]); name != "mimeType" || kind != "application/json" {
		return nil, errors.New("response must give the mimeType application/json")
	}
	request, err := object(body["request"], "request", "pipeline")
	if err != nil {
		return nil, err
	}
	steps, _ := request["pipeline"].([]any)
	if len(steps) == 0 {
		return nil, errors.New("the pipeline is empty")
	}
	return steps, nil
}

func (q *query) parse() error {
	steps, err := q.pipeline()
	if err != nil {
		return err
	}
	for i, raw := range steps {
		name, arg, ok := single(raw)
		q.Counts = q.Counts || name == "count" || name == "reduce" || name == "group"
		switch {
		case !ok:
			err = errors.New("a step must be an object with one key")
		case (i == 0) != (name == "source"):
			err = errors.New("a pipeline has one source, as its first step")
		case slices.Contains(q.opts.UnknownSteps, name):
			err = fmt.Errorf("unknown step type '%s'", name)
		default:
			err = q.parseStep(name, arg)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *query) parseStep(name string, arg any) error {
	switch name {
	case "source":
		return q.parseSource(arg)
	case "filter":
		return q.parseFilter(arg)
	case "sort":
		return q.parseSort(arg)
	case "limit":
		n, ok := scalar(arg).(int64)
		if !ok || n < 1 {
			return errors.New("limit must be a positive whole number")
		}
		q.Limit = int(n)
		q.then(func(rows []*Row) []*Row {
			q.matched = len(rows)
			return rows[:min(int(n), len(rows))]
		})
	case "count":
		if arg != nil {
			return errors.New("count takes null")
		}
		q.summarize(nil, map[string]reducer{"count": countRows})
	case "reduce":
		return q.parseReduce(arg)
	case "group":
		return q.parseGroup(arg)
	case "identified":
		if arg != "visitorId" {
			return errors.New("identified takes 'visitorId'")
		}
		q.only(identified)
	default:
		return fmt.Errorf("unknown step type '%s'", name)
	}
	return nil
}

func (q *query) then(run step) { q.steps = append(q.steps, run) }

func (q *query) only(wanted func(*Row) bool) {
	q.then(func(rows []*Row) []*Row { return keep(rows, wanted) })
}

func identified(row *Row) bool {
	id, _ := row.get("visitorId").(string)
	return id != "" && !strings.HasPrefix(id, anonymousPrefix)
}

func (q *query) parseFilter(arg any) error {
	text, _ := arg.(string)
	if q.Filter != "" {
		q.Filter += " && "
	}
	q.Filter += text
	test, err := q.compile(text)
	if err != nil {
		return fmt.Errorf("%s: %w", badFilter, err)
	}
	q.only(func(row *Row) bool { return test(row) == true })
	return nil
}

func (q *query) parseSort(arg any) error {
	names, _ := arg.([]any)
	if len(names) == 0 {
		return errors.New("sort takes a list of fields")
	}
	fields, signs := make([]expr, len(names)), make([]int, len(names))
	for i, raw := range names {
		name, _ := raw.(string)
		name, descends := strings.CutPrefix(name, "-")
		signs[i] = 1
		if descends {
			signs[i] = -1
		}
		var err error
		if fields[i], err = compileField(name); err != nil {
			return fmt.Errorf("cannot sort by '%v': %w", raw, err)
		}
	}
	q.then(func(rows []*Row) []*Row { return q.sort(rows, fields, signs) })
	return nil
}

// sort shuffles first, so that rows which tie come in a new order each time.
func (q *query) sort(rows []*Row, fields []expr, signs []int) []*Row {
	q.sorted = len(rows)
	type keyed struct {
		row  *Row
		keys []any
	}
	items, keys := make([]keyed, len(rows)), make([]any, 0, len(rows)*len(fields))
	for i, row := range shuffled(q.random, rows) {
		for _, field := range fields {
			keys = append(keys, field(row))
		}
		items[i] = keyed{row, keys[len(keys)-len(fields):]}
	}
	slices.SortFunc(items, func(a, b keyed) int {
		for i, sign := range signs {
			if order := q.opts.compare(a.keys[i], b.keys[i]); order != 0 {
				return order * sign
			}
		}
		return 0
	})
	for i, item := range items {
		rows[i] = item.row
	}
	return rows
}
