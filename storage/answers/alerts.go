package answers

import (
	"context"
	"errors"

	"tapdeck/internal/show"
	"tapdeck/storage/query"
)

// Alert is a saved query marked `-- alert` that returned rows, or failed: one that cannot run must not pass for all being well.
type Alert struct {
	Name, SQL string
	// Rows are counted up to a million.
	Rows int64
	Err  error
}

// Finding says why the alert is raised, to follow its name.
func (a Alert) Finding() string {
	switch {
	case a.Err != nil:
		return "failed: " + a.Err.Error()
	case a.Rows == maxRows:
		return "returned a million rows or more"
	default:
		return "returned " + show.Plural(a.Rows, "row")
	}
}

// String is not made safe for a terminal.
func (a Alert) String() string { return "alert @" + a.Name + " " + a.Finding() }

// Alerts runs the file's alerts, with days in the file's zone, and returns those that are raised.
func (f File) Alerts(ctx context.Context) (raised []Alert, err error) {
	saved, err := query.SavedQueries(f.Path)
	if err != nil {
		return nil, err
	}
	for _, q := range saved {
		if !Read(q.Name, q.Name, q.SQL).Alert {
			continue
		}
		alert := Alert{Name: q.Name, SQL: q.SQL}
		alert.Rows, alert.Err = f.count(ctx, q.SQL)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if alert.Rows > 0 || alert.Err != nil {
			raised = append(raised, alert)
		}
	}
	return raised, nil
}

func (f File) count(ctx context.Context, sql string) (rows int64, err error) {
	err = query.Read(ctx, f.Path, query.Request{SQL: sql, AsOf: f.AsOf}, func(result *query.Result) error {
		return query.EachRow(result, func([]query.Value) error {
			if rows == maxRows {
				return errTooManyRows
			}
			rows++
			return nil
		})
	})
	if errors.Is(err, errTooManyRows) {
		return rows, nil
	}
	return rows, err
}
