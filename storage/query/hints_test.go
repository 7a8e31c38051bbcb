package query_test

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"tapdeck/sources"
	"tapdeck/sources/row"
	"tapdeck/storage"
	"tapdeck/storage/query"
	"tapdeck/sync/enginetest"
)

// crm is a file with a table of two leads, a view that tapdeck made of it, and two that a user did.
func crm(t *testing.T) string {
	path := numbered(t, 3)
	db, err := storage.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	stream := sources.Stream{Name: "leads", Key: []string{"id"}, Columns: []row.Column{
		{Name: "id", Type: row.Integer}, {Name: "leadScore", Type: row.Integer}, {Name: "lead_score", Type: row.Integer},
		{Name: "metadata.agent.email", Type: row.Text}, {Name: "attributes", Type: row.JSON},
	}}
	view := sources.View{Name: "visits", JSON: "attributes", Fields: []row.Column{{Name: "Webpage URL", Type: row.Text}, {Name: "Who's (new)", Type: row.Integer}}}
	_, err = db.Define(storage.Table{Source: "crm", Stream: stream, Views: []sources.View{view}})
	if err := errors.Join(err, db.Commit(), db.Close()); err != nil {
		t.Fatal(err)
	}
	enginetest.Query(t, path, "INSERT INTO crm_leads (id, lead_score, metadata_agent_email) VALUES (7, 10, 'a'), (14, 90, 'b')")
	enginetest.Query(t, path, `CREATE VIEW hot AS SELECT id FROM crm_leads WHERE metadata_agent_email != 'x' AND "leadScore" > 50`)
	enginetest.Query(t, path, `CREATE VIEW bees AS SELECT id FROM crm_leads WHERE metadata_agent_email = "b"`)
	return path
}

func firstPage(t *testing.T, path, sql string) (query.Page, error) {
	return query.Browse(t.Context(), path, query.Subject{SQL: sql}, query.Page{}, query.ToStart)
}

func TestAMistakeIsRefusedWithWhatWasMeant(t *testing.T) {
	path := crm(t)
	for sql, ending := range map[string]string{
		`SELECT count(*) FROM crm_leads WHERE "leadScore" > 50`:                "crm_leads is lead_score",
		`SELECT id FROM CRM_LEADS ORDER BY "LEADSCORE"`:                        "crm_leads is lead_score",
		`SELECT id FROM crm_leads WHERE "lead_scor" > 50`:                      "did you mean lead_score? If it is text, write it in single quotes",
		`SELECT id FROM crm_leads WHERE metadata_agent_email IN ('b', "c""'")`: `write 'c"'''`,
		`SELECT * FROM bees`:               "in the view bees; text goes in single quotes: write 'b'",
		`SELECT now() - interval '7 days'`: "write such as ago('7d')",
		`SELECT lead_score AS "leadScore", (SELECT 1) + "leadScore" FROM crm_leads`: "crm_leads is lead_score",
		`SELECT "leadScore" FROM (SELECT "leadScore" FROM 'crm_leads')`:             "crm_leads is lead_score",
		`SELECT l."leadScore" FROM crm_leads l`:                                     "crm_leads is lead_score",
		`SELECT leadScore FROM crm_leads`:                                           "crm_leads is lead_score",
		`SELECT count(*) FROM hot`:                                                  "in the view hot; that is the API's spelling; the column of crm_leads is lead_score",
		`SELECT "metadata.agent.email" FROM crm_leads`:                              "is metadata_agent_email",
		`SELECT metadata.agent.email FROM crm_leads`:                                "is metadata_agent_email",
		`SELECT count(*) FROM crm_visits WHERE "webpage url" != ''`:                 "crm_visits is webpage_url",
		`SELECT "Who's (new)" FROM crm_visits`:                                      "crm_visits is who_s_new",
		`SELECT l.lead_scor FROM crm_leads l`:                                       "did you mean lead_score?",
		`SELECT [email] FROM crm_leads`:                                             "did you mean metadata_agent_email?",
		`SELECT 1 FROM t JOIN t u USING (nots)`:                                     "did you mean note?",
		`SELECT * FROM main."crm_leeds"`:                                            "did you mean crm_leads?",
		`SELECT * FROM leads`:                                                       "did you mean crm_leads?",
		`SELECT 1 FROM t WHERE n > :since`:                                          ":since is unbound, and would be null; add --param since=VALUE, or a line such as -- :since = VALUE",
		`SELECT @a`:                                                                 "-- :a = VALUE", `SELECT $a`: "-- :a = VALUE", `SELECT ?`: "--param day=VALUE", `SELECT ?3`: "--param day=VALUE",
	} {
		_, err := firstPage(t, path, sql)
		if _, refused := errors.AsType[*query.Error](err); !refused || !strings.HasSuffix(err.Error(), ending) {
			t.Errorf("%s gave %v, want …%s", sql, err, ending)
		}
	}
}

func TestDoubleQuotesThatNameSomethingWork(t *testing.T) {
	path := crm(t)
	for query, rows := range map[string]string{
		`SELECT "id" FROM "crm_leads" "l" WHERE "l"."metadata_agent_email" = 'b'`:    "[[14]]",
		`SELECT lead_score AS "leadScore" FROM crm_leads WHERE "leadScore" > 50`:     "[[90]]",
		`SELECT '"leadScore" :a ?' /* "leadScore" */ FROM crm_visits LIMIT 1 -- "x"`: `[["leadScore" :a ?]]`,
	} {
		if page, err := firstPage(t, path, query); err != nil || fmt.Sprint(page.Rows) != rows || page.Warnings != nil {
			t.Errorf("%s gave %v, %q, %v", query, page.Rows, page.Warnings, err)
		}
	}
}

func TestAResultNamesEveryTableThatItReads(t *testing.T) {
	path := crm(t)
	for query, reads := range map[string]bool{
		"SELECT count(*) FROM CRM_Leads": true, "SELECT count(*) FROM t JOIN crm_leads USING (id)": true, "SELECT count(*) FROM crm_visits": true,
		"SELECT n FROM t NATURAL JOIN crm_leads": true, "SELECT 1 AS crm_leads FROM t": false,
	} {
		if page, err := firstPage(t, path, query); err != nil || slices.Contains(page.Tables, "crm_leads") != reads {
			t.Errorf("%s reads %v, %v", query, page.Tables, err)
		}
	}
}

func TestColumnNamesAreTheTablesOwn(t *testing.T) {
	fields := []row.Column{{Name: "lead_score"}, {Name: "LeadScore"}}
	for path, want := range map[string]string{crm(t): "[lead_score_2 lead_score_3]", "none.db": "[lead_score lead_score_2]"} {
		names := storage.OpenColumnNames(path)
		t.Cleanup(names.Close)
		if got := fmt.Sprint(names.Of("crm_leads", fields)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestClosingTwiceOrInTheWrongOrderIsHarmless(t *testing.T) {
	reader, err := query.OpenReader(numbered(t, 3))
	if err != nil {
		t.Fatal(err)
	}
	var results []*query.Result
	for range 3 {
		result, err := reader.Run(t.Context(), query.Request{SQL: "SELECT * FROM t"})
		if err != nil {
			t.Fatal(err)
		}
		results = append(results, result)
	}
	results[0].Close()
	if values, err := results[2].Next(); len(values) != 9 {
		t.Errorf("got %v, %v", values, err)
	}
	if err := errors.Join(reader.Close(), reader.Close()); err != nil {
		t.Error(err)
	}
	for _, result := range results {
		result.Close()
		if _, err := result.Next(); err == nil || errors.Is(err, io.EOF) {
			t.Errorf("a closed result gave %v", err)
		}
	}
	if _, err := reader.Run(t.Context(), query.Request{SQL: "SELECT 1"}); err == nil {
		t.Error("a closed reader ran a query")
	}
}
