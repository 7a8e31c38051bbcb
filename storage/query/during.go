package query

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/span"
	"tapdeck/storage/internal/file"
	"tapdeck/storage/internal/models"
	"tapdeck/storage/sqltext"
)

// The parameters that a period fills.
const fromParam, toParam = "from", "to"

// During returns the parameters with :from and :to set to a period.
func (p Params) During(period span.Range) Params {
	filled := Params{fromParam: period.From.UTC().Format(time.RFC3339), toParam: period.To.UTC().Format(time.RFC3339)}
	maps.Copy(filled, p)
	return filled
}

func (p Params) hasPeriod() bool { return p[fromParam] != "" && p[toParam] != "" }

// expandDuring writes out each during('model'): the model's own SQL, kept to the period. Without a period it is the model.
func expandDuring(conn *file.Conn, query string, params Params, zone *time.Location) (string, error) {
	const name, length = "during", 4
	if !strings.Contains(query, name) {
		return query, nil
	}
	code := sqltext.Code(query)
	for i := len(code) - length; i >= 0; i-- {
		call := code[i : i+length]
		if call[0].Source != name || !call[1].Is("(") || !call[3].Is(")") {
			continue
		}
		view := call[2].Value()
		rows := sqltext.Quote(view)
		if params.hasPeriod() {
			bounded, err := renderDuring(conn, view, zone)
			if err != nil {
				return "", err
			}
			rows = cmp.Or(bounded, rows) // Preparing a missing model says which stream it lacks.
		}
		query = query[:call[0].Start] + rows + query[call[3].End:]
	}
	return query, nil
}

func renderDuring(conn *file.Conn, view string, zone *time.Location) (string, error) {
	for _, stored := range models.ReadStored(conn) {
		current := stored.Current()
		for _, model := range current {
			if !strings.EqualFold(stored.Source+"_"+model.Name, view) {
				continue
			}
			query, lacking, err := models.NewRenderer(conn, stored.Source, current, zone).RenderDuring(model.Name)
			switch {
			case err != nil || len(lacking) > 0:
				return "", err
			case !slices.ContainsFunc(sqltext.Code(query), func(t sqltext.Token) bool { return t.Source == ":"+fromParam || t.Source == ":"+toParam }):
				return "", &Error{view + " has no dates to keep to a period; query it without during()"}
			}
			return "(\n" + query + "\n)", nil
		}
	}
	if exists, _ := file.Scalar[bool](conn, "SELECT 1 FROM sqlite_schema WHERE name = ? COLLATE NOCASE", view); exists {
		return "", &Error{"during() takes a model, which " + view + " is not; compare its times with :from and :to"}
	}
	return "", nil
}
