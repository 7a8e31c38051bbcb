package cli_test

import "testing"

func TestATypoGetsItsNextStep(t *testing.T) {
	d := newDesk(t)
	d.write("a.csv", "n,m\n1,2\n")
	d.run("import", d.path("a.csv"), "--db", d.path("a.db")).succeeds()
	query := func(sql ...string) []string { return append([]string{"query", "--db", d.path("a.db")}, sql...) }
	for words, args := range map[string][]string{
		"did you mean --stream?":                 {"sync", "--steam", "x"},
		"a stream goes after --stream":           {"sync", "marketo_leads"},
		"import needs a file":                    {"import"},
		"put a name that has spaces in quotes":   {"import", "Q1", "Targets.csv"},
		"put all of the SQL in quotes":           query("SELECT", "1"),
		"did you mean SELECT?":                   query("selct n FROM a"),
		"did you mean FROM?":                     query("SELECT n form a"),
		"did you mean WHERE?":                    query("SELECT n FROM a were n = 1"),
		"a missing or extra comma, bracket or w": query("SELECT n, FROM a"),
	} {
		d.run(args...).fails(2, words)
	}
}
