package gate

import (
	"time"

	"tapdeck/sources"
)

func (g *Gate) report(w sources.Watcher, r sources.Request) {
	attrs := []any{"status", r.Status, "attempt", r.Attempt, "bytes", r.Bytes, "waited", r.Waited.Round(time.Millisecond), "took", r.Duration.Round(time.Millisecond)}
	for _, attr := range [][2]string{{"code", r.Code}, {"request", r.Body}, {"reply", r.Error}} {
		if attr[1] != "" {
			attrs = append(attrs, attr[0], attr[1])
		}
	}
	w.Log().Debug(r.Method+" "+r.URL, attrs...)
	if g.observe != nil {
		g.observe(r)
	}
}
