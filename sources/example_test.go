package sources_test

import (
	"context"
	"fmt"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

// A connector with one stream, which is read whole in every pass.
func Example() {
	columns := []row.Column{{Name: "id", Type: row.Integer}}
	read := func(ctx context.Context, task sources.Task) (sources.Outcome, error) {
		rows := row.NewRows(task.Output)
		id, err := rows.Column(columns[0])
		for n := int64(1); err == nil && n <= 3; n++ {
			rows.Int(id, n)
			err = rows.EndRow(ctx)
		}
		if err != nil {
			return sources.Outcome{}, err
		}
		// These were all, so any other stored row has been deleted.
		return sources.Outcome{}, rows.Sweep(ctx, row.Scope{})
	}
	widgets := sources.Stream{
		Name: "widgets", Doc: "A widget.", Kind: sources.Snapshot,
		Columns: columns, Key: []string{"id"}, Entity: true, Read: read,
	}
	connector := sources.Connector{
		Type: "toy",
		Configure: func(options sources.Options, _ sources.Settings) sources.Opener {
			host := options.Required("host")
			return func(sources.Env) sources.Source {
				return sources.Source{Host: host, Streams: []sources.Stream{widgets}}
			}
		},
	}
	fmt.Println(connector.Type, widgets.Name, widgets.Validate())
	// Output: toy widgets <nil>
}
