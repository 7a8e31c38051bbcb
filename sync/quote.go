package sync

import (
	"slices"
	"time"

	"tapdeck/internal/span"
	"tapdeck/sources"
)

// Estimate is what a pass would fetch and cost.
type Estimate struct {
	Stream, Source string
	Kind           sources.Kind
	// Ranges are what a windowed stream would read, and Checked what it would then compare with the source's counts.
	Ranges, Checked span.Ranges
	Exports, Calls  int
	// Bytes is what the exports would be charged, and Rows how many would be fetched. Each is nil if nothing has shown it.
	Bytes, Rows *int64
	// MoreExports and MoreCalls mean that the figure is only a floor, and so is Ends. With MoreExports so are the Bytes.
	MoreExports, MoreCalls bool
	// Ends is on the local clock, and allows for the streams ahead. Resets is how many daily resets it has to wait for.
	Ends   time.Time
	Resets int
	// Opaque means that another program makes the calls, so nothing is known of them.
	Opaque bool
	// Err is why there is no price.
	Err error

	// callsEnd is when the pace would have let through its calls and those of the streams before it.
	callsEnd time.Time
}

// Total adds up the quotes that have a price. It has no Rows, and no Bytes if the size of any export is unknown.
// It has an error only if all of them do.
func Total(quotes []Estimate) (total Estimate) {
	var bytes int64
	sized, priced := true, false
	for _, q := range quotes {
		total.MoreCalls = total.MoreCalls || q.MoreCalls || q.Opaque || q.Err != nil
		total.MoreExports = total.MoreExports || q.MoreExports || q.Err != nil
		if q.Bytes != nil {
			bytes += *q.Bytes
		} else if q.Exports > 0 || q.Err != nil {
			sized = false
		}
		total.Ends = slices.MaxFunc([]time.Time{total.Ends, q.Ends, q.callsEnd}, time.Time.Compare)
		priced = priced || !q.Opaque
		total.Ranges, total.Checked = total.Ranges.With(q.Ranges...), total.Checked.With(q.Checked...)
		total.Exports, total.Calls, total.Resets = total.Exports+q.Exports, total.Calls+q.Calls, max(total.Resets, q.Resets)
	}
	if len(quotes) > 0 && !slices.ContainsFunc(quotes, func(q Estimate) bool { return q.Err == nil }) {
		total.Err = quotes[0].Err
	}
	total.Opaque = len(quotes) > 0 && !priced
	if sized && total.Exports > 0 {
		total.Bytes = &bytes
	}
	return total
}
