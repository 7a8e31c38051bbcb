package sources

// Fallback is a second way to read a window, which spends calls in place of the Quota. The zero value is none.
type Fallback struct {
	// Key is the source's config key that turns it on, and On its value.
	Key string
	On  bool
	// Through names the way, such as "the REST feed". Lacks, if set, is what its rows come without.
	Through, Lacks string
	// WindowBytes is what a window should be worth in bytes of the Quota.
	WindowBytes int64
	// RowsPerCall and CallsPerWindow give its price.
	RowsPerCall, CallsPerWindow int
}
