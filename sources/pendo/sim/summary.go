package sim

import (
	"encoding/json"
	"errors"
	"fmt"
)

// reducer makes one number of a group's rows.
type reducer func(rows []*Row) int64

func countRows(rows []*Row) int64 { return int64(len(rows)) }

func (q *query) parseReduce(arg any) error {
	reducers, err := parseReducers(arg)
	q.summarize(nil, reducers)
	return err
}

func (q *query) parseGroup(arg any) error {
	params, err := object(arg, "group", "group", "fields")
	if err != nil {
		return err
	}
	names, _ := params["group"].([]any)
	by := map[string]expr{}
	for _, raw := range names {
		name, _ := raw.(string)
		if by[name], err = compileField(name); err != nil {
			return fmt.Errorf("cannot group by '%v': %w", raw, err)
		}
	}
	if len(by) == 0 {
		return errors.New("group takes a list of fields")
	}
	reducers, err := parseReducers(params["fields"])
	q.summarize(by, reducers)
	return err
}

func parseReducers(arg any) (map[string]reducer, error) {
	fields, _ := arg.(Record)
	if len(fields) == 0 {
		return nil, errors.New(`results are named as in {"name":{"sum":"field"}}`)
	}
	reducers := map[string]reducer{}
	for result, raw := range fields {
		operation, operand, _ := single(raw)
		name, _ := operand.(string)
		field, err := compileField(name)
		switch {
		case operation == "count" && operand == nil:
			reducers[result] = countRows
		case operation == "count" && err == nil:
			reducers[result] = countDistinct(field)
		case operation == "sum" && err == nil:
			reducers[result] = sum(field)
		default:
			return nil, fmt.Errorf("'%s' is neither a count nor a sum of a field", result)
		}
	}
	return reducers, nil
}

func countDistinct(field expr) reducer {
	return func(rows []*Row) int64 {
		distinct := map[string]bool{}
		for _, row := range rows {
			if v := field(row); v != nil {
				distinct[string(must(json.Marshal(v)))] = true
			}
		}
		return int64(len(distinct))
	}
}

func sum(field expr) reducer {
	return func(rows []*Row) (total int64) {
		for _, row := range rows {
			n, _ := field(row).(int64)
			total += n
		}
		return total
	}
}

// summarize gives a row for each value of the fields in by, in no order, or without any one row for all.
func (q *query) summarize(by map[string]expr, reducers map[string]reducer) {
	q.then(func(rows []*Row) (out []*Row) {
		members := map[*Row][]*Row{}
		groups := map[string]*Row{}
		if len(by) == 0 && len(rows) == 0 && !q.opts.NoZeroCount {
			out = []*Row{{Fields: Record{}}}
		}
		for _, row := range rows {
			fields := Record{}
			for name, field := range by {
				fields[name] = exact(field(row))
			}
			key := string(must(json.Marshal(fields)))
			if groups[key] == nil {
				groups[key] = &Row{Fields: fields}
				out = append(out, groups[key])
			}
			members[groups[key]] = append(members[groups[key]], row)
		}
		for _, group := range out {
			for name, reduce := range reducers {
				group.Fields[name] = exact(reduce(members[group]))
			}
		}
		return out
	})
}
