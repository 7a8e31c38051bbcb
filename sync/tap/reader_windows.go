package tap

import (
	"context"
	"os"
)

// watchReader does nothing: on Windows it is the next write that finds the reader gone.
func watchReader(context.Context, *os.File, func()) {}
