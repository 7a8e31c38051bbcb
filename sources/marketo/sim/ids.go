package sim

import (
	"fmt"
	"math/rand/v2"
)

// ids makes the ids of tokens, jobs and activities.
type ids struct{ random *rand.Rand }

func (i ids) next() string {
	n, m := i.random.Uint64(), i.random.Uint64()
	return fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", n>>32, n>>16&0xffff, n&0xffff, m>>48, m&(1<<48-1))
}

func requestID() string { return fmt.Sprintf("%08x", rand.Uint32()) }
