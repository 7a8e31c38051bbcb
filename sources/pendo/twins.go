package pendo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"maps"
	"slices"

	"tapdeck/sources/jsonrow"
)

// twinRows keeps apart the rows of one reply that differ in their measures alone. Every row is
// written at once under its plain key. Twins are then written again, in an order of their own.
type twinRows struct {
	*keyedRows
	// sorted means that a reply's rows come in order of time, so only one instant need be remembered.
	sorted  bool
	instant int64
	// firsts locates in remainders what is needed to rebuild the first row of each identity.
	firsts     map[identity]uint32
	remainders []byte
	// twins holds whole rows by their identity, and then by the hash of all their fields.
	twins map[identity]map[[16]byte][]byte
}

func newTwinRows(rows *keyedRows, sorted bool) *twinRows {
	return &twinRows{keyedRows: rows, sorted: sorted, firsts: map[identity]uint32{}, twins: map[identity]map[[16]byte][]byte{}}
}

func (r *twinRows) receiver(ctx context.Context) receiver {
	return receiver{decodes: true, begin: r.forget, row: func(object []byte) error { return r.add(ctx, object) }, end: func() error { return r.writeTwins(ctx) }}
}

func (r *twinRows) forget() {
	clear(r.firsts)
	clear(r.twins)
	r.remainders = r.remainders[:0]
}

func (r *twinRows) add(ctx context.Context, object []byte) error {
	if err := r.write(ctx, object, 1); err != nil {
		return err
	}
	if r.sorted && r.Millis() != r.instant {
		// Writing twins uses the decoder, so this row is decoded again after it.
		r.instant = r.Millis()
		if len(r.twins) > 0 {
			if err := r.writeTwins(ctx); err != nil {
				return err
			}
			return r.add(ctx, object)
		}
		r.forget()
	}
	id := r.identity()
	if at, repeated := r.firsts[id]; repeated {
		return r.addTwin(id, object, r.remainders[at:])
	}
	r.firsts[id] = uint32(len(r.remainders))
	r.remainders = append(binary.AppendUvarint(r.remainders, uint64(len(r.Remainder()))), r.Remainder()...)
	return nil
}

func (r *twinRows) addTwin(id identity, object, packedFirst []byte) error {
	if r.twins[id] == nil {
		length, n := binary.Uvarint(packedFirst)
		remainder := packedFirst[n:][:length]
		if bytes.Equal(remainder, r.Remainder()) {
			return nil
		}
		first, err := r.WithRemainder(object, remainder)
		if err != nil {
			return err
		}
		r.twins[id] = map[[16]byte][]byte{jsonrow.IdentityOf(first).Bytes(): first}
	}
	r.twins[id][jsonrow.IdentityOf(object).Bytes()] = bytes.Clone(object)
	return nil
}

// writeTwins numbers twins by when they began, which stays as they grow, and then by their hash.
func (r *twinRows) writeTwins(ctx context.Context) error {
	defer r.forget()
	for _, twins := range r.twins {
		began := map[[16]byte]int64{}
		for hash, object := range twins {
			began[hash], _ = jsonrow.Int(object, "firstTime")
		}
		order := func(a, b [16]byte) int { return cmp.Or(cmp.Compare(began[a], began[b]), bytes.Compare(a[:], b[:])) }
		for i, hash := range slices.SortedFunc(maps.Keys(twins), order) {
			if err := r.write(ctx, twins[hash], i+1); err != nil {
				return err
			}
		}
	}
	return nil
}
