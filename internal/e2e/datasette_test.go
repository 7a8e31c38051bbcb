//go:build unix

package e2e_test

import (
	"database/sql"
	"errors"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"tapdeck/sync/enginetest"
)

// datasette is a real one that serves examples/shop.sql, behind a counter.
type datasette struct {
	address, database string
	front             *counter
}

func startDatasette(t *testing.T) *datasette {
	program := serverProgram(t, "datasette")
	d := &datasette{address: enginetest.ReservedAddress(t), database: filepath.Join(t.TempDir(), "shop.db")}
	script, err := os.ReadFile("../../examples/shop.sql")
	must(t, err)
	d.change(t, string(script)+`
		UPDATE orders SET note = 'naïve "quotes" \ 日本語 🙂' || char(10, 9), amount = 0.1 + 0.2 WHERE id = 1;
		UPDATE orders SET note = '007', amount = -1e-300, customer_id = 9007199254740993 WHERE id = 2;
		UPDATE orders SET note = '', amount = NULL WHERE id = 3`)
	host, port, _ := net.SplitHostPort(d.address)
	// Its time limit for a query is no test of ours on a busy machine.
	serve(t, exec.CommandContext(t.Context(), program, "serve", d.database, "-h", host, "-p", port, "--setting", "sql_time_limit_ms", "60000"), d.address)
	d.front = startCounter(t, d.address)
	return d
}

func (d *datasette) change(t *testing.T, script string) {
	db, err := sql.Open("sqlite3", d.database)
	must(t, err)
	_, err = db.ExecContext(t.Context(), script)
	must(t, errors.Join(err, db.Close()))
}

func (d *datasette) example(t *testing.T) *example {
	d.front.take("")
	return newExample(t, "datasette.yaml", "DATASETTE_URL="+d.front.URL)
}

func (d *datasette) wantOrders(e *example) {
	e.t.Helper()
	e.wantRows("SELECT id, customer_id, amount, note, updated_at FROM shop_orders WHERE _deleted_at IS NULL", d.database, "SELECT * FROM orders")
}

func (d *datasette) wantEverything(e *example) {
	e.t.Helper()
	d.wantOrders(e)
	e.wantRows("SELECT id, name, postcode FROM shop_customers WHERE _deleted_at IS NULL", d.database, "SELECT * FROM customers")
	e.wantRows("SELECT id, customers_id, street FROM shop_addresses WHERE _deleted_at IS NULL", d.database,
		"SELECT * FROM addresses WHERE customer_id IN (SELECT id FROM customers)")
}

func TestRealDatasette(t *testing.T) {
	t.Parallel()
	d := startDatasette(t)
	t.Run("a probe's config gets every row", d.testProbe)
	t.Run("a second pass fetches only changes", d.testChanges)
	t.Run("kills lose nothing", d.testKills)
	t.Run("deletions and new columns are found", d.testDeletions)
}

func (d *datasette) testProbe(t *testing.T) {
	e := probed(t, []string{d.front.URL + "/shop/orders.json"}, nil, "param: updated_at__gte", "filtered_table_rows_count")
	e.runQuietly("sync")
	e.wantRows("SELECT id, customer_id, amount, note, updated_at FROM api_orders", d.database, "SELECT * FROM orders")
}

func (d *datasette) testChanges(t *testing.T) {
	e := d.example(t)
	e.runQuietly("sync")
	d.wantEverything(e)
	d.front.take("")
	d.change(t, `UPDATE orders SET note = 'changed', updated_at = strftime('%Y-%m-%dT%H:%M:%SZ', 'now', '-1 minute') WHERE id IN (7, 1200, 2499);
		INSERT INTO orders SELECT 2501, 1, 9.5, 'in the same second as the cursor', updated_at FROM orders WHERE id = 500`)
	e.runQuietly("sync")
	d.wantEverything(e)
	// Four have changed, and five others share the cursor's second. The count after the pass costs a page of 200.
	calls := d.front.take("/orders.json")
	if records := recordsIn(calls, "amount"); len(calls) != 2 || records != 9+200 {
		t.Errorf("the second pass fetched %d orders in %d calls", records, len(calls))
	}
	enginetest.WantWords(t, e.run(0, "verify"), "shop_orders: agrees", "shop_customers: agrees", "shop_addresses: unchecked")
}

func (d *datasette) testKills(t *testing.T) {
	e := d.example(t)
	for range 3 {
		e.killAt(d.front, 5, "/orders.json", "sync")
	}
	// This order has been read already.
	d.change(t, "UPDATE orders SET note = 'changed between runs', updated_at = strftime('%Y-%m-%dT%H:%M:%SZ') WHERE id = 10")
	d.front.take("")
	e.runQuietly("sync")
	if calls := len(d.front.take("/orders.json")); calls >= 13 {
		t.Errorf("13 pages were not resumed: they took %d more calls", calls)
	}
	e.runQuietly("sync")
	d.wantEverything(e)
}

func (d *datasette) testDeletions(t *testing.T) {
	e := d.example(t)
	e.runQuietly("sync")
	d.change(t, `DELETE FROM orders WHERE id IN (4, 2000); DELETE FROM customers WHERE id = 3; DELETE FROM addresses WHERE id = 5`)
	enginetest.WantWords(t, e.run(4, "verify"), "shop_orders: differs", "shop_customers: differs")
	e.run(0, "sync")
	d.wantEverything(e)
	d.change(t, "ALTER TABLE customers ADD COLUMN points DEFAULT 12")
	e.run(0, "sync")
	e.wantRows("SELECT id, points FROM shop_customers WHERE _deleted_at IS NULL", d.database, "SELECT id, points FROM customers")
}

// nginx is a real one that runs examples/nginx.conf on free ports.
type nginx struct{ dir, withRetryAfter, bare string }

func startNginx(t *testing.T, behind string, edits ...string) nginx {
	n := nginx{t.TempDir(), enginetest.ReservedAddress(t), enginetest.ReservedAddress(t)}
	config, err := os.ReadFile("../../examples/nginx.conf")
	must(t, err)
	edits = append(edits, "127.0.0.1:8001", behind, "127.0.0.1:8081", n.withRetryAfter, "127.0.0.1:8082", n.bare)
	must(t, os.WriteFile(filepath.Join(n.dir, "nginx.conf"), []byte(strings.NewReplacer(edits...).Replace(string(config))), 0o600))
	cmd := exec.CommandContext(t.Context(), serverProgram(t, "nginx"), "-p", n.dir, "-c", "nginx.conf", "-e", "stderr")
	if nobody, _ := ordinaryUser(t); nobody != nil {
		group, err := user.LookupGroupId(nobody.Gid)
		must(t, err)
		cmd.Args = append(cmd.Args, "-g", "user nobody "+group.Name+";")
	}
	serve(t, cmd, n.bare)
	return n
}

// pauses are the seconds from each reply with that status in nginx's log to the next call.
func (n nginx) pauses(t *testing.T, status string) (pauses []float64) {
	log, err := os.ReadFile(filepath.Join(n.dir, "access.log"))
	must(t, err)
	var refusedAt float64
	for line := range strings.Lines(string(log)) {
		fields := strings.Fields(line)
		at, err := strconv.ParseFloat(fields[0], 64)
		must(t, err)
		if refusedAt != 0 {
			pauses = append(pauses, at-refusedAt)
		}
		refusedAt = 0
		if fields[1] == status {
			refusedAt = at
		}
	}
	return pauses
}

func TestRealNginx(t *testing.T) {
	t.Parallel()
	serverProgram(t, "nginx")
	d := startDatasette(t)
	for _, status := range []string{"429", "503"} {
		t.Run("rate limits with "+status+" are waited out", func(t *testing.T) {
			t.Parallel()
			n := startNginx(t, d.address, "rate=5r/s", "rate=2r/s", "burst=5", "burst=1") // So that a busy machine is refused too.
			address := map[string]string{"429": n.withRetryAfter, "503": n.bare}[status]
			e := newExample(t, "nginx.yaml", "NGINX_URL=http://"+address)
			enginetest.WantWords(t, e.run(0, "sync"), "HTTP "+status, "pausing all calls", "accepts calls again")
			d.wantOrders(e)
			pauses := n.pauses(t, status)
			if len(pauses) == 0 || len(pauses) > 13 {
				t.Errorf("13 pages were refused %d times", len(pauses))
			}
			for _, pause := range pauses {
				if pause < 0.99 && status == "429" {
					t.Errorf("a call came %.2f s after Retry-After: 1", pause)
				}
			}
		})
	}
	t.Run("a link past the proxy is not followed", func(t *testing.T) {
		t.Parallel()
		behind := d.front.Listener.Addr().String()
		n := startNginx(t, behind, "Host $http_host", "Host "+behind)
		e := newExample(t, "nginx.yaml", "NGINX_URL=http://"+n.bare)
		enginetest.WantWords(t, e.run(1, "sync"), "another host", behind)
		if calls := d.front.take(""); len(calls) != 1 {
			t.Errorf("Datasette got %d calls", len(calls))
		}
	})
}
