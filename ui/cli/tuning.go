package cli

import (
	"runtime"
	"sync"
)

// ballast is never touched, so it takes no memory. It spares a small heap a collection every few milliseconds.
var ballast []byte //nolint:unused // holding it is its use

// tuneForLoading suits Go's runtime to a process that does nothing else.
var tuneForLoading = sync.OnceFunc(func() {
	ballast = make([]byte, 16<<20)
	// The writer and the checkpointer spend their time in C. Unless Go has processors to spare
	// beside theirs, it takes them away and gives them back thousands of times a second.
	runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + 2)
})
