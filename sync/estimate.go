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
	// Err is why there is no estimate.
	Err error

	// callsEnd is when the pace would have let through its calls and those of the streams before it.
	callsEnd time.Time
}

// Total adds up the estimates that could be made. It has no Rows, and no Bytes if the size of any export is unknown.
// It has an error only if all of them do.
func Total(estimates []Estimate) (total Estimate) {
	var bytes int64
	sized, estimated := true, false
	for _, est := range estimates {
		total.MoreCalls = total.MoreCalls || est.MoreCalls || est.Opaque || est.Err != nil
		total.MoreExports = total.MoreExports || est.MoreExports || est.Err != nil
		if est.Bytes != nil {
			bytes += *est.Bytes
		} else if est.Exports > 0 || est.Err != nil {
			sized = false
		}
		total.Ends = slices.MaxFunc([]time.Time{total.Ends, est.Ends, est.callsEnd}, time.Time.Compare)
		estimated = estimated || !est.Opaque
		total.Ranges, total.Checked = total.Ranges.With(est.Ranges...), total.Checked.With(est.Checked...)
		total.Exports, total.Calls, total.Resets = total.Exports+est.Exports, total.Calls+est.Calls, max(total.Resets, est.Resets)
	}
	if len(estimates) > 0 && !slices.ContainsFunc(estimates, func(est Estimate) bool { return est.Err == nil }) {
		total.Err = estimates[0].Err
	}
	total.Opaque = len(estimates) > 0 && !estimated
	if sized && total.Exports > 0 {
		total.Bytes = &bytes
	}
	return total
}
