package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"tapdeck/internal/parse"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/storage/query"
)

// namedQuery is what @name runs.
type namedQuery struct{ Name, Kind, Title, SQL string }

// namedQueries are the file's saved queries, and then the ready-made ones whose names those have not taken.
func namedQueries(ctx context.Context, p *program) (queries []namedQuery, err error) {
	path, err := p.databasePath()
	if err != nil {
		return nil, err
	}
	saved, err := query.SavedQueries(path)
	if err != nil {
		return nil, fileError(err)
	}
	for _, q := range saved {
		first, _, _ := strings.Cut(strings.TrimSpace(q.SQL), "\n")
		title := []rune(strings.Trim(first, "- \r"))
		queries = append(queries, namedQuery{q.Name, "saved", string(title[:min(len(title), 60)]), q.SQL})
	}
	inFile, all := sourcesIn(ctx, path), map[string]string{}
	for _, connector := range connectors {
		all[connector.Type] = cmp.Or(inFile[connector.Type], connector.Type)
	}
	// One that needs a source which the file lacks will say so when it runs.
	for _, r := range slices.Concat(recipesNaming(inFile), recipesNaming(all)) {
		if !slices.ContainsFunc(queries, calledAs(r.Name)) {
			queries = append(queries, namedQuery{r.Name, "ready-made", r.Title, r.SQL})
		}
	}
	return queries, nil
}

func calledAs(name string) func(namedQuery) bool {
	return func(q namedQuery) bool { return strings.EqualFold(q.Name, name) }
}

func queryNamed(ctx context.Context, p *program, name string) (string, error) {
	queries, err := namedQueries(ctx, p)
	if at := slices.IndexFunc(queries, calledAs(name)); at >= 0 {
		return queries[at].SQL, nil
	} else if err != nil {
		return "", err
	}
	var names []string
	for _, q := range queries {
		names = append(names, "@"+q.Name)
	}
	return "", usagef("there is no saved or ready-made query %.70q; %s", name, parse.Suggest("@"+name, names))
}

// listQueries gives the list as a query, so that it comes in every format.
func listQueries(ctx context.Context, p *program) (query.Request, error) {
	queries, err := namedQueries(ctx, p)
	list, _ := json.Marshal(queries)
	return query.Request{
		SQL:    "SELECT value ->> 'Name' AS name, value ->> 'Kind' AS kind, value ->> 'Title' AS title FROM json_each(:list)",
		Params: query.Params{"list": string(list)},
	}, err
}

func fixedStreams(connector sources.Connector) []sources.Stream {
	return slices.DeleteFunc(config.Streams(connector), func(s sources.Stream) bool { return s.Members != nil })
}

// sourcesIn names the file's likeliest source of each type that it has.
func sourcesIn(ctx context.Context, path string) map[string]string {
	byType := map[string]string{}
	for _, connector := range connectors {
		if names := sourcesOf(ctx, path, connector); len(names) > 0 {
			byType[connector.Type] = names[0]
		}
	}
	return byType
}

// sourcesOf lists the file's sources of a type, likeliest first. The file does not say of which type a source is, but its tables do.
// Types share some names of streams, so a source is of the one that it has most tables of.
func sourcesOf(ctx context.Context, path string, connector sources.Connector) (names []string) {
	var streams [][2]string
	for _, c := range connectors {
		for _, s := range fixedStreams(c) {
			streams = append(streams, [2]string{c.Type, s.Name})
		}
	}
	list, _ := json.Marshal(streams)
	const sql = `SELECT source FROM (
			SELECT source, s.value ->> 0 AS kind, count(*) AS tables, rank() OVER (PARTITION BY source ORDER BY count(*) DESC, source = s.value ->> 0 DESC) AS place
			FROM _sources, json_each(:streams) s JOIN sqlite_schema t ON t.name = source || '_' || (s.value ->> 1) AND t.type = 'table' GROUP BY 1, 2)
		WHERE kind = :type AND place = 1 ORDER BY source = :type DESC, tables DESC, source`
	// It may be any SQLite file.
	_ = query.Read(ctx, path, query.Request{SQL: sql, Params: query.Params{"streams": string(list), "type": connector.Type}}, func(result *query.Result) error {
		return query.EachRow(result, func(row []query.Value) error {
			names = append(names, row[0].String())
			return nil
		})
	})
	return names
}
