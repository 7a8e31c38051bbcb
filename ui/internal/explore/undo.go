package explore

import "slices"

// The limits of what can be undone.
const undoSteps, undoBytes = 500, 16 << 20

// undo has the states of a buffer before and after the present one.
type undo struct {
	earlier, later []buffer
	// run names the last change and runEnd is where it left the cursor, so that a word typed or erased is one step.
	run    string
	runEnd int
}

// record takes no run for a change that is a step of its own.
func (u *undo) record(before, after buffer, run string) {
	goesOn := run != "" && run == u.run && before.cursor == u.runEnd
	u.run, u.runEnd, u.later = run, after.cursor, nil
	if goesOn {
		return
	}
	u.earlier = append(u.earlier, before)
	oldest := len(u.earlier)
	for size := 0; oldest > 0 && size < undoBytes && len(u.earlier)-oldest < undoSteps; oldest-- {
		size += len(u.earlier[oldest-1].text)
	}
	u.earlier = slices.Delete(u.earlier, 0, oldest)
}

func (u *undo) back(b *buffer)    { u.move(b, &u.earlier, &u.later) }
func (u *undo) forward(b *buffer) { u.move(b, &u.later, &u.earlier) }

func (u *undo) move(b *buffer, from, to *[]buffer) {
	if last := len(*from) - 1; last >= 0 {
		*to = append(*to, *b)
		*b, *from, u.run = (*from)[last], (*from)[:last], ""
	}
}
