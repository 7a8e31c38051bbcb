package sync

import (
	"cmp"
	"errors"
	"fmt"

	"tapdeck/internal/problem"
	"tapdeck/sources"
	"tapdeck/storage"
)

// ErrNameTaken is wrapped by the refusal of a stream whose table would be another source's too, as a's b_c and a_b's c.
var ErrNameTaken = errors.New("the table's name is taken")

// ownerOf is the source that the stream's full name belongs to, in the file or else in this run.
func (e *Engine) ownerOf(src *source, stream sources.Stream) string {
	name := storage.Table{Source: src.name, Stream: stream}.Name()
	e.mu.Lock()
	defer e.mu.Unlock()
	return cmp.Or(e.saved.Bookmarks[name].Source, e.owners[name], src.name)
}

// admit checks the declarations of the streams that are selected, and gives them their names.
func (e *Engine) admit(src *source, streams []sources.Stream) error {
	for _, stream := range streams {
		if err := stream.Validate(); err != nil {
			return err
		}
		name := storage.Table{Source: src.name, Stream: stream}.Name()
		if owner := e.ownerOf(src, stream); owner != src.name {
			return &problem.Problem{
				What: fmt.Sprintf("the stream %s of %s would fill the table %s, which belongs to the source %s", stream.Name, src.name, name, owner),
				Next: "give " + src.name + " another name",
				Err:  ErrNameTaken,
			}
		}
		e.mu.Lock()
		e.owners[name] = src.name
		e.mu.Unlock()
	}
	return nil
}
