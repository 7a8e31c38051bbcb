package query

import (
	"cmp"
	"crypto/sha256"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"tapdeck/sources"
	"tapdeck/storage/sqltext"
)

// ShareSteps has the reader keep the rows of each marked subquery in a temporary table, for later queries of the same period and file.
// It is not for queries of the past.
func (r *Reader) ShareSteps() { r.shared = map[string]bool{} }

// withSharedSteps puts their tables in the place of a query's marked subqueries, innermost first.
func (r *Result) withSharedSteps(s schema, query string, params Params) (string, error) {
	for before := len(query); r.reader.shared != nil; {
		tokens := slices.DeleteFunc(sqltext.Tokens(query), func(t sqltext.Token) bool { return t.Kind == sqltext.Comment && t.Source != sources.SharedMark })
		mark := len(tokens) - 1
		for mark > 0 && (tokens[mark].Source != sources.SharedMark || !tokens[mark-1].Is("(") || tokens[mark].Start >= before) {
			mark--
		}
		if mark <= 0 {
			break
		}
		depth := 1
		length := slices.IndexFunc(tokens[mark:], func(t sqltext.Token) bool {
			if t.Is("(") {
				depth++
			} else if t.Is(")") {
				depth--
			}
			return depth == 0
		})
		from, to := tokens[mark].End, tokens[mark+length].Start
		if before = tokens[mark].Start; hidesTable(tokens, s) {
			continue
		}
		table, err := r.keep(query[from:to], params)
		if err != nil {
			return "", err
		}
		if table != "" {
			query = query[:before] + "SELECT * FROM " + table + query[to:]
		}
	}
	return query, nil
}

// hidesTable reports whether a WITH gives a name that the file has too, which a step would read differently alone.
func hidesTable(code []sqltext.Token, s schema) bool {
	for i := 1; i < len(code)-1; i++ {
		if _, stored := s[strings.ToLower(code[i].Value())]; stored && code[i-1].Is("WITH", "RECURSIVE", ",") && code[i+1].Is("AS", "(") {
			return true
		}
	}
	return false
}

// keep returns the table that has a step's rows, or "" if the step cannot run alone.
func (r *Result) keep(step string, params Params) (table string, err error) {
	reader := r.reader
	version, err := reader.conn.DataVersion()
	if err != nil {
		return "", reader.conn.Explain(err)
	}
	var values []any
	for _, t := range sqltext.Code(step) {
		if t.Kind != sqltext.Parameter {
			continue
		}
		if value := any(sql.Named(t.Source[1:], paramValue(params[t.Source[1:]]))); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	table = fmt.Sprintf("temp._shared_%.16x", sha256.Sum256(fmt.Appendf(nil, "%d %s %q %#v", version, r.Zone(), step, values)))
	if reader.shared[table] {
		return table, nil
	}
	if reader.tryPrepare(step) != nil {
		return "", nil //nolint:nilerr // It stays in its query.
	}
	err = reader.unconfined(func() error {
		_, err := reader.conn.SQL.ExecContext(r.ctx, "CREATE TABLE "+table+" AS "+step, values...)
		return err
	})
	if err != nil {
		return "", cmp.Or(r.ctx.Err(), reader.queryFailure(err))
	}
	reader.shared[table] = true
	return table, nil
}
