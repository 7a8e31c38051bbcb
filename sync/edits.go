package sync

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"tapdeck/sources"
	"tapdeck/storage"
)

const (
	// lookForEditsEvery is how soon the app notices an edit to a table at rest.
	lookForEditsEvery = 2 * time.Second
	// mostRefills ends a pass whose table is edited as fast as it is filled.
	mostRefills = 3
)

// edited lists the tables that were changed by hand.
func (e *Engine) edited() (tables []string, err error) {
	if file, kept := e.writer.sink.(keeper); kept {
		err = e.writer.commitAlone(func(Sink) (err error) {
			tables, err = file.Edited()
			return err
		})
	}
	return tables, err
}

// watchForEdits starts a pass of any stream at rest whose table is edited.
func (e *Engine) watchForEdits(ctx context.Context) {
	for awaits(time.After(lookForEditsEvery), ctx.Done()) {
		tables, err := e.edited()
		for _, w := range e.allWorkers() {
			// If the file itself is gone, a pass will say so.
			if err != nil || slices.ContainsFunc(tables, w.answersTo) {
				w.locked(func() { w.orders.retry = w.orders.retry || w.state == Done })
				w.nudge()
			}
		}
	}
}

// despiteEdits runs a pass, and again if one of its tables was edited meanwhile.
func (w *worker) despiteEdits(run func() error) error {
	_, err := w.mend()
	for refills := 0; err == nil; refills++ {
		passErr := run()
		if passErr != nil && !errors.Is(passErr, storage.ErrEdited) {
			return passErr
		}
		var restarted bool
		switch restarted, err = w.mend(); {
		case err == nil && passErr == nil && !restarted:
			return nil
		case err == nil && refills == mostRefills:
			return &sources.Problem{What: w.name + " keeps being changed by another program", Next: "stop that, then retry"}
		}
	}
	return err
}

// mend repairs the stream's edited tables and, in the same commit, forgets what they were known to hold.
func (w *worker) mend() (restarted bool, err error) {
	tables, err := w.engine.edited()
	if tables = slices.DeleteFunc(tables, func(name string) bool { return !w.answersTo(name) }); len(tables) == 0 {
		return false, err
	}
	var edits []string
	err = w.updateWith(nil, func(sink Sink, b *bookmark) error {
		for _, name := range tables {
			if what, err := sink.(keeper).Mend(name); err != nil {
				return err
			} else if what != "" {
				edits = append(edits, what)
			}
		}
		if edits != nil {
			b.restart()
			b.Edited = strings.Join(edits, ", and ")
		}
		return nil
	})
	if err != nil || edits == nil {
		return false, err
	}
	w.unwritten = nil
	w.log.Warn(strings.Join(edits, ", and ") + "; reading the stream again to fill it")
	return true, nil
}
