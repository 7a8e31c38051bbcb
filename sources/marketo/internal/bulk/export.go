package bulk

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tapdeck/internal/secret"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/marketo/internal/api"
	"tapdeck/sources/row"
)

// lostJob is a job that will give no file, so that a new one is needed.
type lostJob struct {
	reason string
	failed bool
}

func (l *lostJob) Error() string { return l.reason }

// Export sees one export through: create, enqueue, poll, download, load.
type Export struct {
	Exporter *Exporter
	Kind     Kind
	Task     sources.Task
	Order    Order
	// ID is the job, once there is one. Save makes it durable, or its absence.
	ID   string
	Save func(id string) error
	// Layout loads the verified file, and Rows is how many it had.
	Layout Layout
	Rows   int64
	// Started is when Marketo chose the file's rows, if it says.
	Started time.Time
	// Divisible means that the engine can ask for less if the job keeps failing.
	Divisible bool

	release func()
}

// Run returns the size of the file that it loaded.
func (x *Export) Run(ctx context.Context) (int64, error) {
	w := x.Task.Watcher
	delays := gate.NewBackoff(x.Exporter.RetryDelay)
	for losses, failures := 0, 0; ; {
		size, err := x.attempt(ctx)
		lost, isLost := errors.AsType[*lostJob](err)
		if !isLost {
			return size, err
		}
		x.ID = ""
		if err := x.Save(""); err != nil {
			return 0, err
		}
		losses++
		if lost.failed {
			failures++
		}
		// Each try may be charged, so there are fewer of them than for a call.
		const mostLosses = 4
		switch {
		case failures >= 2 && x.Divisible:
			return 0, fmt.Errorf("%w: %w", sources.ErrWindowTooLarge, lost)
		case losses > min(max(x.Exporter.MaxRetries, 1), mostLosses):
			return 0, &problem.Problem{What: fmt.Sprintf("%v, %d times in a row", lost, losses), Next: "retry later; nothing stored is lost"}
		}
		w.Log().Warn(lost.reason + "; exporting again")
		if err := x.Exporter.client.Sleep(ctx, w, sources.Backoff, lost.reason, delays.NextBackOff()); err != nil {
			return 0, err
		}
	}
}

// RunInTurn is Run for a stream that is not windowed, which must itself give way to other streams and wait for a slot.
func (x *Export) RunInTurn(ctx context.Context) error {
	if x.ID == "" {
		if err := x.Task.Metered.GiveWay(ctx); err != nil {
			return err
		}
	}
	ticket, err := x.Exporter.Slots.Acquire(ctx, x.Task.Watcher, sources.Pacing)
	defer ticket.Release()
	if err != nil {
		return err
	}
	x.Task.Windowed.ReleaseSlot = ticket.Release
	size, err := x.Run(ctx)
	if err == nil && x.Task.Metered.Charged != nil {
		x.Task.Metered.Charged(size)
	}
	return err
}

func (x *Export) attempt(ctx context.Context) (int64, error) {
	x.release = nil
	defer func() {
		if x.release != nil {
			x.release()
		}
	}()
	x.Task.Watcher.Phase("queued")
	j, err := x.start(ctx)
	if err == nil {
		j, err = x.await(ctx, j)
	}
	if err == nil {
		err = x.Exporter.Budget.charge(ctx, j)
	}
	if err != nil {
		return 0, err
	}
	if x.release != nil {
		x.release()
	}
	x.Task.Watcher.Phase("download")
	file, err := x.download(ctx, j)
	if err != nil {
		return 0, err
	}
	defer file.close()
	// Not before the download: a job whose file is gone needs the slot again.
	x.Task.Windowed.ReleaseSlot()
	x.Task.Watcher.Phase("load")
	x.Started, _ = row.ParseTime([]byte(j.StartedAt))
	x.Rows, err = x.Layout.load(ctx, x.Task, j, file)
	return file.size, err
}

// start creates the job, or looks up the saved one.
func (x *Export) start(ctx context.Context) (job, error) {
	w := x.Task.Watcher
	if x.ID != "" {
		w.Tag("export", x.ID)
		w.Log().Info("resuming a saved export")
		j, err := x.poll(ctx)
		// A job that has yet to start will read the account as it is then.
		if err != nil || !x.Task.Fresh || (!j.is(processing) && !j.is(completed)) {
			return j, err
		}
		w.Log().Info("newer rows than the saved export's may have been sent; exporting again")
		if err := x.giveUp(ctx, j); err != nil {
			return j, err
		}
	}
	if err := x.reserve(ctx); err != nil {
		return job{}, err
	}
	x.Order.Format = "CSV"
	var j job
	err := x.whileQueueIsFull(ctx, func() (err error) {
		j, err = api.FetchOne(ctx, x.Exporter.client, w, x.Kind.create(x.Order), func(j job) bool { return j.ID != "" })
		return err
	})
	if err != nil {
		return j, err
	}
	x.ID, j.Status = j.ID, created
	w.Tag("export", j.ID)
	w.Log().Info("export created")
	return j, x.Save(j.ID)
}

// giveUp leaves a job that has started, and counts what it cost.
func (x *Export) giveUp(ctx context.Context, j job) error {
	if j.is(completed) {
		if err := x.Exporter.Budget.charge(ctx, j); err != nil {
			return err
		}
	} else if err := x.Exporter.cancel(ctx, x.Task.Watcher, x.Kind, j.ID); err != nil {
		x.Task.Watcher.Log().Warn("could not cancel an export that is no longer wanted", "error", err)
	}
	x.ID = ""
	return x.Save("")
}

func (x *Export) reserve(ctx context.Context) (err error) {
	if x.release != nil {
		return nil
	}
	if err := x.Exporter.Budget.Refresh(ctx, x.Task.Watcher, x.Kind); err != nil {
		return err
	}
	x.release, err = x.Exporter.Budget.reserve(ctx, x.Task.Watcher, x.Task.Metered.ExpectedBytes)
	return err
}

func (x *Export) await(ctx context.Context, j job) (_ job, err error) {
	for refusals := 0; ; {
		switch {
		case j.is(completed):
			return j, nil
		case j.is(failed):
			return j, &lostJob{reason: fmt.Sprintf("Export %s failed at Marketo (%.200s)", x.ID, secret.Scrub(j.Message)), failed: true}
		case j.is("Canceled") || j.is("Cancelled"): // Marketo uses both.
			return j, &lostJob{reason: fmt.Sprintf("Export %s was cancelled at Marketo", x.ID)}
		case j.is(created):
			// An enqueue may have taken effect though its reply was lost. The next status tells.
			err := x.enqueue(ctx)
			refusals++
			if err != nil && (!api.HasCode(err, api.CodeInvalidData, api.CodeNotFound, api.CodeExportLimit) || refusals > max(x.Exporter.MaxRetries, 1)) {
				return j, err
			}
		case x.release == nil:
			x.release = x.Exporter.Budget.hold(x.Task.Metered.ExpectedBytes)
		}
		reason := fmt.Sprintf("Export %.8s is in Marketo's queue", x.ID)
		if j.is(processing) {
			reason = fmt.Sprintf("Marketo is preparing export %.8s", x.ID)
		}
		if err := x.Exporter.client.Sleep(ctx, x.Task.Watcher, sources.Vendor, reason, x.Exporter.PollInterval); err != nil {
			return j, err
		}
		if j, err = x.poll(ctx); err != nil {
			return j, err
		}
	}
}

func (x *Export) poll(ctx context.Context) (job, error) {
	j, err := api.FetchOne(ctx, x.Exporter.client, x.Task.Watcher, x.Kind.step(x.ID, "status"), func(j job) bool { return j.Status != "" })
	j.ID = x.ID
	if UnknownJob(err) {
		return j, &lostJob{reason: fmt.Sprintf("Marketo no longer knows export %s", x.ID)}
	}
	return j, err
}

func (x *Export) enqueue(ctx context.Context) error {
	if err := x.reserve(ctx); err != nil {
		return err
	}
	err := x.whileQueueIsFull(ctx, func() error {
		_, err := api.Fetch[job](ctx, x.Exporter.client, x.Task.Watcher, x.Kind.step(x.ID, "enqueue"))
		return err
	})
	if err != nil && !api.HasMessage(err, api.CodeExportLimit, "already") {
		return err
	}
	x.Exporter.client.ExportAccepted()
	return nil
}

func (x *Export) whileQueueIsFull(ctx context.Context, try func() error) error {
	const reason = "Marketo's export queue, which all integrations share, is full (code 1029)"
	for tries := 0; ; tries++ {
		if err := try(); !api.HasMessage(err, api.CodeExportLimit, "too many") {
			return err
		}
		if tries == 0 {
			x.Task.Watcher.Log().Warn(reason)
		}
		if err := x.Exporter.client.Sleep(ctx, x.Task.Watcher, sources.Backoff, reason, x.Exporter.PollInterval); err != nil {
			return err
		}
	}
}
