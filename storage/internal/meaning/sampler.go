package meaning

import (
	"slices"
	"strings"

	"tapdeck/sources/row"
	"tapdeck/storage/sqltext"
)

// sampler asks the file what its columns hold and what constants come to, within limits on how often.
type sampler struct {
	file   File
	worked map[string]value
	scans  int
}

// stored goes by a column's type, and by its first value where that says too little.
func (s *sampler) stored(table Relation, name string) value {
	origin := Origin{Table: table.Name, Column: name}
	switch t := table.Types[strings.ToLower(name)]; {
	case t.Layout() != "":
		return value{form: utcTime, layout: t.Layout(), origins: []Origin{origin}}
	case t == row.Date:
		return value{form: day, origins: []Origin{origin}}
	case t == row.Boolean:
		return value{form: number, boolean: true, converts: true, origins: []Origin{origin}}
	default:
		v := s.sample(origin)
		v.converts = true
		return v
	}
}

func (s *sampler) sample(o Origin) value {
	const firstRows = 2000
	found, _ := s.file.Value("SELECT iif(typeof(v) = 'text', substr(v, 1, 40), +v) FROM " + o.rows(firstRows) + " WHERE v != '' LIMIT 1") // Without one the form is unknown.
	first, v := valueFrom(found), value{sampled: true}
	v.numeral = first.form == words && plainNumber.MatchString(first.text)
	if first.form == number {
		v.form, v.counts = number, countOfTime(first.text)
	}
	for _, f := range textForms {
		if f.form == first.form && f.form != blank {
			v.form, o.glob = f.form, f.glob
		}
	}
	v.origins = []Origin{o}
	return v
}

// misjudged reads a sampled value's columns whole, and so is only for a query that is about to be refused.
func (s *sampler) misjudged(v value) bool {
	return v.sampled && slices.ContainsFunc(v.origins, func(o Origin) bool {
		if o.glob != "" {
			return s.holds(o, "v != '' AND lower(v) NOT GLOB "+sqltext.Literal(o.glob))
		}
		return v.form == number && s.holds(o, "v != '' AND typeof(v) NOT IN ('integer', 'real')")
	})
}

// holds errs towards yes, which lets a query run. Each call may read a whole table.
func (s *sampler) holds(o Origin, condition string) bool {
	const most = 20
	s.scans++
	if s.scans > most {
		return true
	}
	found, err := s.file.Value("SELECT 1 FROM " + o.rows(-1) + " WHERE " + condition + " LIMIT 1")
	return found != nil || err != nil
}

// workedOut gives a constant its text. It is SQLite that knows what 2026-12-01 or date('now', '-1 week') come to.
func (s *sampler) workedOut(v value) value {
	const most = 200
	if v.constant == "" || v.known {
		return v
	}
	worked, found := s.worked[v.constant]
	if !found && len(s.worked) < most {
		if result, err := s.file.Value("SELECT " + v.constant); err == nil {
			worked = valueFrom(result)
		}
		s.worked[v.constant] = worked
	}
	if v.form == localTime && worked.form.isTime() || v.form == digits && worked.form == words {
		worked.form = v.form
	}
	worked.typed, worked.dayAfter, worked.counts, worked.converts = v.typed, v.dayAfter, v.counts, v.converts
	worked.midnight = worked.midnight || v.midnight
	return worked
}

func (s *sampler) sampleUnknown(r *relation, view string) {
	for i, inferred := range r.columns {
		r.columns[i].value = once(func() value {
			if v := inferred.value(); v.form != unknown || v.origins != nil {
				return v
			}
			return s.sample(Origin{Table: view, Column: inferred.name})
		})
	}
}
