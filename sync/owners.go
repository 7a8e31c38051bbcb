package sync

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/storage"
)

// ErrNameTaken is wrapped by the refusal of a stream whose table would be another source's too, as a's b_c and a_b's c.
var ErrNameTaken = errors.New("the table's name is taken")

// tableOwners keeps two sources from filling one table. It is safe for concurrent use.
type tableOwners struct {
	saved storage.Saved

	mu sync.Mutex
	// selected has the sources of the selected streams, by full name.
	selected map[string]string
}

// of is the source that the stream's full name belongs to, in the file or else in this run.
func (o *tableOwners) of(src *source, stream sources.Stream) string {
	name := storage.Table{Source: src.name, Stream: stream}.Name()
	o.mu.Lock()
	defer o.mu.Unlock()
	return cmp.Or(o.saved.Bookmarks[name].Source, o.selected[name], src.name)
}

// admit checks the declarations of the streams that are selected, and gives them their names.
func (o *tableOwners) admit(src *source, streams []sources.Stream) error {
	for _, stream := range streams {
		if err := stream.Validate(); err != nil {
			return err
		}
		name := storage.Table{Source: src.name, Stream: stream}.Name()
		if owner := o.of(src, stream); owner != src.name {
			return &problem.Problem{
				What: fmt.Sprintf("the stream %s of %s would fill the table %s, which belongs to the source %s", stream.Name, src.name, name, owner),
				Next: "give " + src.name + " another name",
				Err:  ErrNameTaken,
			}
		}
		o.mu.Lock()
		o.selected[name] = src.name
		o.mu.Unlock()
	}
	return nil
}
