package rolling

import "tapdeck/storage/query"

// overGroupRows is a window of rows with any figures and groups. overRows is the faster way to the extrema alone.
type overGroupRows struct {
	*input
	size int64
	out  []query.Value
}

// Next stops where the source's batch does, whose text the next one overwrites.
func (o *overGroupRows) Next() ([]query.Value, error) {
	for o.out = o.out[:0]; len(o.out) == 0 || len(o.unread) > 0; {
		e, err := o.next()
		if err != nil {
			return nil, err
		}
		e.group.dropBefore(e.at - o.size + 1)
		e.group.push(e.at, e.value)
		if o.out, err = e.group.appendFigures(append(o.out, e.row...)); err != nil {
			return nil, mistakef("the sum at row %d %v", o.read, err)
		}
	}
	return o.out, nil
}
