package marketo

import (
	"context"
	"errors"
	"fmt"
	"time"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/sources/gate"
	"tapdeck/sources/row"
)

// lostJob is a job that will give no file, so that a new one is needed.
type lostJob struct {
	reason string
	failed bool
}

func (l *lostJob) Error() string { return l.reason }

// exporter sees one export through: create, enqueue, poll, download, load.
type exporter struct {
	*client
	export
	task  sources.Task
	order order
	// id is the job, once there is one. save makes it durable, or its absence.
	id   string
	save func(id string) error
	// layout loads the verified file, and rows is how many it had.
	layout csvLayout
	rows   int64
	// started is when Marketo chose the file's rows, if it says.
	started time.Time
	// divisible means that the engine can ask for less if the job keeps failing.
	divisible bool

	release func()
}

// run returns the size of the file that it loaded.
func (x *exporter) run(ctx context.Context) (int64, error) {
	w := x.task.Watcher
	delays := gate.NewBackoff(x.RetryDelay)
	for losses, failures := 0, 0; ; {
		size, err := x.attempt(ctx)
		lost, isLost := errors.AsType[*lostJob](err)
		if !isLost {
			return size, err
		}
		x.id = ""
		if err := x.save(""); err != nil {
			return 0, err
		}
		losses++
		if lost.failed {
			failures++
		}
		// Each try may be charged, so there are fewer of them than for a call.
		const mostLosses = 4
		switch {
		case failures >= 2 && x.divisible:
			return 0, fmt.Errorf("%w: %w", sources.ErrWindowTooLarge, lost)
		case losses > min(max(x.MaxRetries, 1), mostLosses):
			return 0, &problem.Problem{What: fmt.Sprintf("%v, %d times in a row", lost, losses), Next: "retry later; nothing stored is lost"}
		}
		w.Log().Warn(lost.reason + "; exporting again")
		if err := x.sleep(ctx, w, sources.Backoff, lost.reason, delays.NextBackOff()); err != nil {
			return 0, err
		}
	}
}

// runInTurn is run for a stream that is not windowed, which must itself give way to other streams and wait for a slot.
func (x *exporter) runInTurn(ctx context.Context) error {
	if x.id == "" {
		if err := x.task.Metered.GiveWay(ctx); err != nil {
			return err
		}
	}
	ticket, err := x.jobs.Acquire(ctx, x.task.Watcher, sources.Pacing)
	defer ticket.Release()
	if err != nil {
		return err
	}
	x.task.Windowed.ReleaseSlot = ticket.Release
	size, err := x.run(ctx)
	if err == nil && x.task.Metered.Charged != nil {
		x.task.Metered.Charged(size)
	}
	return err
}

func (x *exporter) attempt(ctx context.Context) (int64, error) {
	x.release = nil
	defer func() {
		if x.release != nil {
			x.release()
		}
	}()
	x.task.Watcher.Phase("queued")
	j, err := x.start(ctx)
	if err == nil {
		j, err = x.await(ctx, j)
	}
	if err == nil {
		err = x.exports.charge(ctx, j)
	}
	if err != nil {
		return 0, err
	}
	if x.release != nil {
		x.release()
	}
	x.task.Watcher.Phase("download")
	file, err := x.download(ctx, j)
	if err != nil {
		return 0, err
	}
	defer file.close()
	// Not before the download: a job whose file is gone needs the slot again.
	x.task.Windowed.ReleaseSlot()
	x.task.Watcher.Phase("load")
	x.started, _ = row.ParseTime([]byte(j.StartedAt))
	x.rows, err = x.layout.load(ctx, x.task, j, file)
	return file.size, err
}

// start creates the job, or looks up the saved one.
func (x *exporter) start(ctx context.Context) (job, error) {
	w := x.task.Watcher
	if x.id != "" {
		w.Tag("export", x.id)
		w.Log().Info("resuming a saved export")
		j, err := x.poll(ctx)
		// A job that has yet to start will read the account as it is then.
		if err != nil || !x.task.Fresh || (!j.is(processing) && !j.is(completed)) {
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
	x.order.Format = "CSV"
	var j job
	err := x.whileQueueIsFull(ctx, func() (err error) {
		j, err = fetchOne(ctx, x.client, w, x.create(x.order), func(j job) bool { return j.ID != "" })
		return err
	})
	if err != nil {
		return j, err
	}
	x.id, j.Status = j.ID, created
	w.Tag("export", j.ID)
	w.Log().Info("export created")
	return j, x.save(j.ID)
}

// giveUp leaves a job that has started, and counts what it cost.
func (x *exporter) giveUp(ctx context.Context, j job) error {
	if j.is(completed) {
		if err := x.exports.charge(ctx, j); err != nil {
			return err
		}
	} else if err := x.cancel(ctx, x.task.Watcher, x.export, j.ID); err != nil {
		x.task.Watcher.Log().Warn("could not cancel an export that is no longer wanted", "error", err)
	}
	x.id = ""
	return x.save("")
}

func (x *exporter) reserve(ctx context.Context) (err error) {
	if x.release != nil {
		return nil
	}
	if err := x.exports.survey(ctx, x.task.Watcher, x.export); err != nil {
		return err
	}
	x.release, err = x.exports.reserve(ctx, x.task.Watcher, x.task.Metered.ExpectedBytes)
	return err
}

func (x *exporter) await(ctx context.Context, j job) (_ job, err error) {
	for refusals := 0; ; {
		switch {
		case j.is(completed):
			return j, nil
		case j.is(failed):
			return j, &lostJob{reason: fmt.Sprintf("Export %s failed at Marketo (%.200s)", x.id, x.gate.Scrub(j.Message)), failed: true}
		case j.is("Canceled") || j.is("Cancelled"): // Marketo uses both.
			return j, &lostJob{reason: fmt.Sprintf("Export %s was cancelled at Marketo", x.id)}
		case j.is(created):
			// An enqueue may have taken effect though its reply was lost. The next status tells.
			err := x.enqueue(ctx)
			refusals++
			if err != nil && (!hasCode(err, codeInvalidData, codeNotFound, codeExportLimit) || refusals > max(x.MaxRetries, 1)) {
				return j, err
			}
		case x.release == nil:
			x.release = x.exports.hold(x.task.Metered.ExpectedBytes)
		}
		reason := fmt.Sprintf("Export %.8s is in Marketo's queue", x.id)
		if j.is(processing) {
			reason = fmt.Sprintf("Marketo is preparing export %.8s", x.id)
		}
		if err := x.sleep(ctx, x.task.Watcher, sources.Vendor, reason, x.pollInterval); err != nil {
			return j, err
		}
		if j, err = x.poll(ctx); err != nil {
			return j, err
		}
	}
}

func (x *exporter) poll(ctx context.Context) (job, error) {
	j, err := fetchOne(ctx, x.client, x.task.Watcher, x.step(x.id, "status"), func(j job) bool { return j.Status != "" })
	j.ID = x.id
	if unknownJob(err) {
		return j, &lostJob{reason: fmt.Sprintf("Marketo no longer knows export %s", x.id)}
	}
	return j, err
}

func (x *exporter) enqueue(ctx context.Context) error {
	if err := x.reserve(ctx); err != nil {
		return err
	}
	err := x.whileQueueIsFull(ctx, func() error {
		_, err := fetch[job](ctx, x.client, x.task.Watcher, x.step(x.id, "enqueue"))
		return err
	})
	if err != nil && !hasMessage(err, codeExportLimit, "already") {
		return err
	}
	x.exports.refusal.accepted()
	return nil
}

func (x *exporter) whileQueueIsFull(ctx context.Context, try func() error) error {
	const reason = "Marketo's export queue, which all integrations share, is full (code 1029)"
	for tries := 0; ; tries++ {
		if err := try(); !hasMessage(err, codeExportLimit, "too many") {
			return err
		}
		if tries == 0 {
			x.task.Watcher.Log().Warn(reason)
		}
		if err := x.sleep(ctx, x.task.Watcher, sources.Backoff, reason, x.pollInterval); err != nil {
			return err
		}
	}
}
