package paging

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/clock"
	"tapdeck/sources"
	"tapdeck/sources/row"
)

var errStuck, errBroken = errors.New("stuck"), errors.New("broken")

func TestAChainEndsOrIsFoundToLoop(t *testing.T) {
	links := map[string]string{"": "a", "a": "b", "b": "", "self": "self", "x": "y", "y": "z", "z": "y", "w": "missing"}
	for _, c := range []struct {
		from, fetched, saved string
		err                  error
	}{
		{"", ",a,b", "a,b,", nil},
		{"a", "a,b", "b,", nil},
		{"self", "self", "", errStuck},
		{"x", "x,y,z", "y,z", errStuck},
		{"w", "w,missing", "missing", errBroken},
	} {
		var fetched, saved []string
		err := Chain{
			Stuck: errStuck,
			Fetch: func(token string) (string, error) {
				fetched = append(fetched, token)
				if next, known := links[token]; known {
					return next, nil
				}
				return "a", errBroken
			},
			Done: func(next string) error {
				saved = append(saved, next)
				return nil
			},
		}.Follow(c.from)
		if !errors.Is(err, c.err) || strings.Join(fetched, ",") != c.fetched || strings.Join(saved, ",") != c.saved {
			t.Errorf("from %q: fetched %q, saved %q, %v", c.from, fetched, saved, err)
		}
	}
}

func TestPagesThatLoopFailWithoutAnErrorOfTheirOwn(t *testing.T) {
	chain := Chain{Fetch: func(string) (string, error) { return "a", nil }}
	offsets := Offsets[int]{
		Size: 10, Key: func(id int) uint64 { return uint64(id) }, Use: func([]int) error { return nil },
		Fetch: func(int) ([]int, bool, error) { return upTo(10), false, nil },
	}
	if chain.Follow("") == nil || offsets.Read() == nil {
		t.Error("a loop was taken for the end of the list")
	}
}

func TestAChainStopsIfAPageCannotBeSaved(t *testing.T) {
	err := Chain{Fetch: func(token string) (string, error) { return token + "a", nil }, Done: func(string) error { return errBroken }}.Follow("")
	if !errors.Is(err, errBroken) {
		t.Error(err)
	}
}

func TestOnlyADoubtfulReplyIsAskedForAgainAndOnlyOnce(t *testing.T) {
	for _, c := range []struct {
		replies     []int
		want, calls int
	}{{[]int{3, 4}, 3, 1}, {[]int{0, 4}, 4, 2}, {[]int{0, 0, 4}, 0, 2}} {
		calls := 0
		got, err := Confirm(func() (int, error) {
			calls++
			return c.replies[calls-1], nil
		}, func(rows int, _ error) bool { return rows == 0 })
		if got != c.want || calls != c.calls || err != nil {
			t.Errorf("%v: %d after %d calls, %v", c.replies, got, calls, err)
		}
	}
}

// recorder is an Output that keeps the last position and every sweep.
type recorder struct {
	row.Output
	position json.RawMessage
	sweeps   []row.Scope
}

func (r *recorder) Checkpoint(_ context.Context, position json.RawMessage) error {
	r.position = position
	return nil
}

func (r *recorder) Sweep(_ context.Context, scope row.Scope) error {
	r.sweeps = append(r.sweeps, scope)
	return nil
}

type oneAtOnce struct{}

func (oneAtOnce) Pace() sources.Pace  { return sources.Pace{Concurrency: 1} }
func (oneAtOnce) LocalNow() time.Time { return time.Now() }

func TestChildrenResumeAtEveryParent(t *testing.T) {
	resumeAtEveryParent(t, []int64{0, 2, 9, 10}, `{"after":10,"not_found":[2,9]}`)
	resumeAtEveryParent(t, []string{"", "10", "9", `a"/b`}, `{"after":"a\"/b","not_found":["10","9"]}`)
}

// Nothing is found for the second parent, which stays listed, nor for the third, which has been deleted.
func resumeAtEveryParent[Parent ID](t *testing.T, all []Parent, lastPosition string) {
	t.Helper()
	for _, breaksAt := range all {
		var read []Parent
		var warned []string
		out, listed, broken := &recorder{}, slices.Clone(all), false
		children := Children[Parent]{
			Gate: oneAtOnce{}, Rows: row.NewRows(out), Column: "parent",
			Parents: func(context.Context) ([]Parent, error) { return listed, nil },
			ReadOne: func(_ context.Context, id Parent, _ *Turn) (bool, error) {
				if id == breaksAt && !broken {
					broken = true
					return false, errBroken
				}
				read = append(read, id)
				if id == all[2] {
					listed = []Parent{all[0], all[1], all[3]}
				}
				return id != all[1] && id != all[2], nil
			},
			Warn: func(unread []string) { warned = unread },
		}
		task := sources.Task{Watcher: sources.LogWatcher("test", slog.New(slog.DiscardHandler), clock.Real{})}
		if err := children.Read(t.Context(), task); !errors.Is(err, errBroken) || len(out.sweeps) > 0 {
			t.Fatalf("broken at %v: %v, %d sweeps", breaksAt, err, len(out.sweeps))
		}
		task.Position = out.position
		if err := children.Read(t.Context(), task); err != nil || !slices.Equal(read, all) || len(out.sweeps) != 1 || string(out.position) != lastPosition {
			t.Fatalf("resumed at %v: %v, read %v, %d sweeps, position %s", breaksAt, err, read, len(out.sweeps), out.position)
		}
		scope, kept := out.sweeps[0], []string{fmt.Sprint(all[1])}
		if scope.Parent != "parent" || !slices.Equal(scope.Except, kept) || !slices.Equal(warned, kept) {
			t.Errorf("swept by %q except %q, warned of %q", scope.Parent, scope.Except, warned)
		}
		for _, again := range []struct{ doubted, read []Parent }{{all[1:3], all[1:2]}, {nil, listed}} {
			read = nil
			if unread, err := scope.Again(t.Context(), Texts(again.doubted)); err != nil || !slices.Equal(read, again.read) || !slices.Equal(unread, kept) {
				t.Errorf("doubting %v: read %v, unread %q, %v", again.doubted, read, unread, err)
			}
		}
	}
}
