package sim

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"
)

// render writes a job's file from the rows as they are when it starts.
func (x *exports) render(j *job) File {
	file, canned := x.data.Files[j.object]
	if !canned {
		file = x.writeCSV(j)
	}
	e := Export{Object: j.object, Filter: "updatedAt", Types: j.order.Filter.Types, Bytes: len(file.Content), Columns: len(j.order.Fields)}
	if j.order.Filter.CreatedAt != nil {
		e.Filter = "createdAt"
	} else if j.order.byList() {
		e.Filter = "list"
	}
	if w := j.order.window(); w != nil {
		e.From, e.To = w.from, w.to
	}
	x.stats.Exports = append(x.stats.Exports, e)
	return file
}

func (x *exports) writeCSV(j *job) (file File) {
	fields := j.order.Fields
	if len(fields) == 0 {
		for _, f := range activityFields {
			fields = append(fields, f.Name)
		}
	}
	if j.order.Filter.ProgramIDs != nil {
		fields = append([]string{"programId"}, fields...)
	}
	members := j.object == "program/members"
	var out bytes.Buffer
	line := func(cell func(field string) string) {
		for i, field := range fields {
			if i > 0 {
				out.WriteByte(',')
			}
			out.WriteString(cell(field))
		}
		out.WriteByte('\n')
	}
	if x.options.BOM {
		out.WriteString("\ufeff")
	}
	line(func(field string) string {
		if members && x.options.DisplayHeaders {
			return cell(cmp.Or(j.order.Headers[field], displayName(field)), false)
		}
		return cell(cmp.Or(j.order.Headers[field], field), false)
	})
	for record := range x.chosen(j) {
		line(func(field string) string { return cell(record[field], members) })
		file.Rows++
	}
	if file.Rows > 0 || !x.options.BareEmpty {
		file.Content = out.Bytes()
	}
	return file
}

func (x *exports) chosen(j *job) iter.Seq[Record] {
	filter, w := j.order.Filter, j.order.window()
	inWindow := func(t time.Time) bool {
		return !t.Before(w.from) && (t.Before(w.to) || (t.Equal(w.to) && !x.options.EndExclusive))
	}
	return func(yield func(Record) bool) {
		rows := x.data.Leads
		switch j.object {
		case "leads":
		case "activities":
			for _, a := range x.data.Activities {
				if inWindow(a.At) && a.Type != deleteLead && (filter.Types == nil || slices.Contains(filter.Types, a.Type)) && !yield(a.Record()) {
					return
				}
			}
			return
		case "program/members":
			for _, m := range x.data.ProgramMembers {
				if id, _ := m["programId"].(int64); (id == filter.ProgramID || slices.Contains(filter.ProgramIDs, id)) && !yield(m) {
					return
				}
			}
			return
		default:
			rows = x.data.customObject(strings.TrimPrefix(j.object, "customobjects/")).Rows
		}
		if j.order.byList() {
			x.onList(j, rows, yield)
			return
		}
		for _, row := range rows {
			at := row.Changed
			if filter.CreatedAt != nil {
				at, _ = row.Record["createdAt"].(time.Time)
			}
			if inWindow(at) && !yield(row.Record) {
				return
			}
		}
	}
}

// cell quotes only where needed. A CR alone does not count as a need.
func cell(value any, digitBooleans bool) string {
	switch v := value.(type) {
	case nil:
		return "null"
	case Spelled:
		return v.As
	case time.Time:
		return v.UTC().Format(time.RFC3339)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case bool:
		if digitBooleans {
			return map[bool]string{false: "0", true: "1"}[v]
		}
		return strconv.FormatBool(v)
	case string:
		if strings.ContainsAny(v, ",\"\n") {
			return `"` + strings.ReplaceAll(v, `"`, `""`) + `"`
		}
		return v
	default:
		return fmt.Sprint(v)
	}
}
