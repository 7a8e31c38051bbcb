package streams

import (
	"tapdeck/sync"
	"tapdeck/ui/internal/kit"
)

// Reveal scrolls a view that New returned to the last of a source's streams that are on.
func Reveal(streams kit.View, source string) {
	v := streams.(*view)
	for _, s := range v.host.Frame().Streams {
		if s.Source == source && s.State != sync.Off {
			v.name, v.filter = s.Name, ""
		}
	}
}
