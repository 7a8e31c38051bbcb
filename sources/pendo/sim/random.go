package sim

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
)

// seeded returns the nth independent sequence for a purpose.
func seeded(seed uint64, purpose string, n int64) *rand.Rand {
	hash := fnv.New64a()
	_, _ = fmt.Fprint(hash, n, purpose, seed)
	return rand.New(rand.NewPCG(seed, hash.Sum64()))
}

func pick[T any](random *rand.Rand, items []T) T { return items[random.IntN(len(items))] }

// popular picks early items more often than late ones.
func popular[T any](random *rand.Rand, items []T) T {
	return pick(random, items[:1+random.IntN(len(items))])
}

func shuffled(random *rand.Rand, rows []*Row) []*Row {
	random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}

// newID looks like Pendo's ids: 27 case-sensitive characters.
func newID(random *rand.Rand) string {
	id := make([]byte, 27)
	for i := range id {
		id[i] = pick(random, idAlphabet)
	}
	return string(id)
}

var idAlphabet = []byte("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_")
