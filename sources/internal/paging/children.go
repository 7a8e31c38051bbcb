package paging

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"tapdeck/sources"
	"tapdeck/sources/row"
)

// ID is a parent's id.
type ID interface{ int64 | string }

// Children is a list that is asked for once per parent.
type Children[Parent ID] struct {
	Gate Gate
	// Rows takes the children, and Column names their parent.
	Rows   *row.Rows
	Column string
	// Parents lists them anew, in ascending order.
	Parents func(context.Context) ([]Parent, error)
	// ReadOne writes one parent's children, unless the source finds nothing for it. It and InTurn are those of an Ahead.
	ReadOne func(context.Context, Parent, *Turn) (found bool, err error)
	InTurn  func(Parent) bool
	// MayBeLocal, if set, picks the errors that may be one parent's alone. They fail the read after the other parents.
	MayBeLocal func(error) bool
	// Warn hears of parents that are listed yet not found. Their stored children stay.
	Warn func(unread []string)
}

type position[Parent ID] struct {
	// After is the last parent that is done.
	After    *Parent  `json:"after"`
	NotFound []Parent `json:"not_found,omitempty"`
}

// savedPerParent is how many of NotFound a checkpoint may write for each parent since the last one, which keeps the cost linear.
const savedPerParent = 16

// mostFailedInARow is how many parents may fail before the whole source is taken to be down.
const mostFailedInARow = 5

// Read resumes after the last parent that was saved, and ends with one sweep.
func (c Children[Parent]) Read(ctx context.Context, task sources.Task) error {
	at, err := sources.Resume(task.Position, position[Parent]{})
	if err != nil {
		return err
	}
	parents, err := c.Parents(ctx)
	if err != nil {
		return err
	}
	left := parents
	for at.After != nil && len(left) > 0 && left[0] <= *at.After {
		left = left[1:]
	}
	// No row is stamped earlier than a read's first output, which must not wait for a slow parent.
	if len(left) > 1 {
		if err := c.Rows.Checkpoint(ctx, at); err != nil {
			return err
		}
	}
	done, unsaved := len(parents)-len(left), 0
	task.Watcher.Progress(int64(done), int64(len(parents)))
	var failure error
	failedInARow, stuck := 0, false
	err = c.ahead().Each(ctx, left, func(id Parent, found bool, err error) error {
		if err != nil {
			failure, failedInARow, stuck = cmp.Or(failure, err), failedInARow+1, stuck || id == left[0]
			if c.MayBeLocal == nil || !c.MayBeLocal(err) || failedInARow == mostFailedInARow {
				return err
			}
			return nil
		}
		failedInARow = 0
		if failure != nil {
			// The position stays before the parent that failed.
			done++
			task.Watcher.Progress(int64(done), int64(len(parents)))
			return c.Rows.Checkpoint(ctx, at)
		} else if !found {
			at.NotFound = append(at.NotFound, id)
		}
		done, unsaved = done+1, unsaved+1
		task.Watcher.Progress(int64(done), int64(len(parents)))
		if unsaved*savedPerParent < len(at.NotFound) && done < len(parents) {
			return nil
		}
		at.After, unsaved = &id, 0
		return c.Rows.Checkpoint(ctx, at)
	})
	if err == nil && stuck {
		// The parents before one that fails in every run must have their turn again.
		err = c.Rows.Checkpoint(ctx, position[Parent]{})
	}
	if err := cmp.Or(err, failure); err != nil {
		return err
	}
	unread, err := c.stillListed(ctx, at.NotFound)
	if err != nil {
		return err
	}
	return c.Rows.Sweep(ctx, row.Scope{Parent: c.Column, Except: unread, Again: c.readAgain})
}

func (c Children[Parent]) ahead() *Ahead[Parent, bool] {
	return &Ahead[Parent, bool]{Gate: c.Gate, Rows: c.Rows, Fetch: c.ReadOne, InTurn: c.InTurn}
}

func (c Children[Parent]) readAgain(ctx context.Context, doubted []string) ([]string, error) {
	parents, err := c.Parents(ctx)
	if err != nil {
		return nil, err
	}
	var notFound []Parent
	err = c.ahead().Each(ctx, Among(parents, doubted), func(id Parent, found bool, err error) error {
		if !found {
			notFound = append(notFound, id)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	unread, err := c.stillListed(ctx, notFound)
	if err != nil {
		return nil, err
	}
	return unread, c.Rows.Flush(ctx)
}

// stillListed returns the parents that exist though nothing was found for them. The others have been deleted.
func (c Children[Parent]) stillListed(ctx context.Context, notFound []Parent) ([]string, error) {
	if len(notFound) == 0 {
		return nil, nil
	}
	parents, err := c.Parents(ctx)
	unread := Texts(Among(parents, Texts(notFound)))
	if err == nil && len(unread) > 0 {
		c.Warn(unread)
	}
	return unread, err
}

// Among returns the parents that are wanted, which is all if none is named, as in Scope.Again.
func Among[Parent ID](parents []Parent, wanted []string) []Parent {
	wanted = slices.Sorted(slices.Values(wanted))
	return slices.DeleteFunc(slices.Clone(parents), func(id Parent) bool {
		_, named := slices.BinarySearch(wanted, fmt.Sprint(id))
		return !named && len(wanted) > 0
	})
}

// Texts writes ids as a Scope names them.
func Texts[Parent ID](ids []Parent) (texts []string) {
	for _, id := range ids {
		texts = append(texts, fmt.Sprint(id))
	}
	return texts
}
