package storage

import (
	"errors"
	"fmt"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/storage/internal/file"
)

// Hosts ties each source to the account that its tables were filled from.
type Hosts struct {
	conn *file.Conn
	tx   *transaction
	// privacy goes by hosts to tell whose ids a source has.
	privacy *Privacy
	// bound are the hosts that sources were bound to in this run.
	bound map[string]string
}

// Bind ties a source's tables to its host, so that two accounts never mix in
// them. The host may change until there are rows.
func (h *Hosts) Bind(source, host string) error {
	return h.bindHost(source, host, func() error {
		if moved, err := hostMoved(h.conn, source, host); !moved {
			return err
		}
		if err := dropUsage(h.conn, source); err != nil {
			return err
		}
		return h.conn.Exec(`DELETE FROM _memory WHERE source = ?;
			DELETE FROM _coverage WHERE stream IN (SELECT stream FROM _bookmarks WHERE source = ?);
			DELETE FROM _bookmarks WHERE source = ?`, source, source, source)
	})
}

// hostMoved reports that a source without rows has another host than before. With rows that is an error.
func hostMoved(conn *file.Conn, source, host string) (bool, error) {
	known, err := file.Scalar[string](conn, "SELECT host FROM _sources WHERE source = ?", source)
	if err != nil || strings.EqualFold(known, host) {
		return false, err
	}
	switch filled, err := file.Scalar[bool](conn, "SELECT 1 FROM _tables WHERE source = ? AND row_count > 0", source); {
	case err != nil || (filled && known == ""):
		return false, err
	case filled:
		return false, &problem.Problem{
			What: fmt.Sprintf("the %s tables in %s were filled from %s, but the config now names %s", source, conn.Path, known, host),
			Next: "give this source another name, choose another file with --db or, if it is the same account, say so with --same-account " + source,
		}
	}
	return true, nil
}

// Moved is what Bind would find, without writing: that all the file knows of a source is another host's, or a refusal.
func Moved(path, source, host string) (bool, error) {
	conn, err := file.OpenReadOnly(path)
	if err != nil {
		return false, err
	}
	defer func() { _ = conn.Close() }()
	if noted, err := file.Scalar[bool](conn, "SELECT count(*) = 2 FROM sqlite_schema WHERE name IN ('_sources', '_tables')"); !noted {
		return false, err
	}
	return hostMoved(conn, source, host)
}

// Host is the one that a source is bound to, or "".
func (h *Hosts) Host(source string) (string, error) {
	return file.Scalar[string](h.conn, "SELECT host FROM _sources WHERE source = ?", source)
}

// Rebind notes the new host of an account that the user says is the same, and keeps everything.
func (h *Hosts) Rebind(source, host string) error {
	return h.bindHost(source, host, func() error { return nil })
}

func (h *Hosts) bindHost(source, host string, check func() error) error {
	err := h.tx.write(func() error {
		if err := check(); err != nil {
			return err
		}
		return errors.Join(h.noteHost(source, host), h.privacy.loadForgotten())
	})
	if err != nil {
		return errors.Join(err, h.tx.rollback())
	}
	h.bound[source] = host
	return h.tx.commit()
}

func (h *Hosts) noteHost(source, host string) error {
	return h.conn.Exec("INSERT INTO _sources (source, host) VALUES (?, ?) ON CONFLICT (source) DO UPDATE SET host = ?2 WHERE host != ?2 COLLATE NOCASE", source, host)
}

func (h *Hosts) restoreHosts() (err error) {
	for source, host := range h.bound {
		err = errors.Join(err, h.noteHost(source, host))
	}
	return err
}

// hostsIn has each source's host.
func hostsIn(conn *file.Conn) (map[string]string, error) {
	var source, host string
	hosts := map[string]string{}
	return hosts, conn.Each("SELECT source, host FROM _sources", nil, []any{&source, &host}, func() error {
		hosts[source] = host
		return nil
	})
}
