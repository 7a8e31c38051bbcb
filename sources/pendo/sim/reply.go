package sim

import (
	"math"
	"net"
	"net/http"
	"strconv"
	"time"
)

const chunkBytes = 64 << 10

// reply is an answer whose body is head, the rows with commas between, then tail.
type reply struct {
	status      int
	contentType string
	retryAfter  time.Duration
	head, tail  string
	rows        []*Row
	breaks      FaultKind
	malformed   bool
}

func plain(status int, text string) reply {
	return reply{status: status, contentType: "text/plain; charset=utf-8", head: text}
}

func success(head string, rows []*Row, tail string) reply {
	return reply{status: http.StatusOK, contentType: "application/json", head: head, rows: rows, tail: tail}
}

// send streams a reply. It calls release before the last bytes leave, since a
// client may start its next request as soon as it has them or gives up.
func (s *Server) send(w http.ResponseWriter, r *http.Request, out reply, release func()) {
	var rest []byte
	if out.status != 0 {
		w.Header().Set("Content-Type", out.contentType)
		if out.retryAfter > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(out.retryAfter.Seconds()))))
		}
		w.WriteHeader(out.status)
		rest = writeAllButLast(w, out)
	}
	release()
	if len(rest) > 0 {
		_, _ = w.Write(rest) // A client that has left needs no more.
	}
	control := http.NewResponseController(w)
	if out.breaks == SilenceInBody || out.breaks == ResetInBody {
		_ = control.Flush()
	}
	switch out.breaks {
	case Silence, SilenceInBody:
		select {
		case <-r.Context().Done():
		case <-s.closed.Done():
		}
		drop(control)
	case Reset, ResetInBody:
		drop(control)
	default:
	}
}

// writeAllButLast writes the body in chunks and returns the last one unwritten.
func writeAllButLast(w http.ResponseWriter, out reply) []byte {
	rows, tail := out.rows, out.tail
	if out.breaks != "" {
		rows, tail = rows[:(len(rows)+1)/2], ""
		if len(rows) > 0 {
			tail = ","
		}
	}
	chunk := []byte(out.head)
	for i, row := range rows {
		if len(chunk) >= chunkBytes {
			if _, err := w.Write(chunk); err != nil {
				return nil
			}
			chunk = chunk[:0]
		}
		if i > 0 {
			chunk = append(chunk, ',')
		}
		chunk = row.appendJSON(chunk)
	}
	return append(chunk, tail...)
}

// drop ends the connection with a TCP reset.
func drop(control *http.ResponseController) {
	conn, _, err := control.Hijack()
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}
