package gate_test

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"tapdeck/sources"
)

// muteListener's connections stop answering, without closing, once they are older than the last cut.
type muteListener struct {
	net.Listener
	cuts atomic.Int32
}

type muteConn struct {
	net.Conn
	listener *muteListener
	born     int32
}

func (l *muteListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return muteConn{conn, l, l.cuts.Load()}, err
}

func (c muteConn) Write(p []byte) (int, error) {
	if c.born < c.listener.cuts.Load() {
		return io.Discard.Write(p)
	}
	return c.Conn.Write(p)
}

func TestADeadHTTP2ConnectionIsReplaced(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.ProtoMajor != 2 {
			t.Errorf("the call came by %s", r.Proto)
		}
	}))
	listener := &muteListener{Listener: server.Listener}
	server.Listener, server.EnableHTTP2 = listener, true
	server.StartTLS()
	defer server.Close()
	b := newBench(t, func(s *sources.Settings) {
		s.RequestTimeout, s.TLS.Roots = 400*time.Millisecond, server.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	}, nil)
	b.url = server.URL

	b.calls(1)
	listener.cuts.Add(1)
	b.calls(1)
}
