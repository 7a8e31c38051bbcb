package sync

// AcceptDeletions has the stream read again what it withheld, and lets those rows go if the source still lacks them.
func (e *Engine) AcceptDeletions(stream string) {
	e.order(stream, func(w *worker) {
		w.orders.accept = true
		w.interrupt()
	})
}

// SameAccount is the user's word that a source leads to the account that filled the file.
func (e *Engine) SameAccount(source string) {}
