package sources

import "sync"

// Session is what all the openings of one source have in common during a run: its pace, its token and its budgets.
type Session struct {
	once  sync.Once
	value any
}

// Shared returns the session's value, which the first opening builds. Without a session it is always built.
func Shared[Value any](session *Session, build func() Value) Value {
	if session == nil {
		return build()
	}
	session.once.Do(func() { session.value = build() })
	return session.value.(Value)
}
