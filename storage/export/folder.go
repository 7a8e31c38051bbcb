package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"tapdeck/internal/filelock"
	"tapdeck/internal/pending"
	"tapdeck/internal/problem"
	"tapdeck/storage/query"
)

const (
	dataFile = "data.parquet"
	// stagingDir holds new files until all are ready. Readers skip a name with a dot first.
	stagingDir = ".tapdeck-staging"
	// A file's footer says where we put it, what it holds and from which database, so no list of files can go out of date.
	placeKey, digestKey, databaseKey, proofKey = "tapdeck.place", "tapdeck.digest", "tapdeck.database", "tapdeck.proof"
	// filesSyncing is how many files may wait for the disk while the next are made.
	filesSyncing = 16
)

// folder is an export's directory. A place is a file's path within it, with slashes.
type folder struct {
	dir    string
	origin query.Origin
	unlock func()
	// wanted are the places that this run keeps or writes; staged are the latter, each waiting under its index.
	wanted map[string]bool
	staged []string
	// found has our files as they were at first, by their table's folder and their place.
	found   map[string]map[string]footer
	syncing errgroup.Group
}

func openFolder(ctx context.Context, dir string, dump *query.Dump) (*folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, &problem.Problem{What: fmt.Sprintf("cannot make the folder %s: %v", dir, errors.Unwrap(err)), Next: "name a folder that you can write to", Err: ErrBadFolder}
	}
	unlock, locked, err := filelock.Folder(dir)
	if err != nil {
		return nil, err
	} else if !locked {
		return nil, &problem.Problem{What: "another tapdeck is exporting to " + dir, Next: "wait for it to end"}
	}
	f := &folder{dir: dir, origin: dump.Origin(), unlock: unlock, wanted: map[string]bool{}, found: map[string]map[string]footer{}}
	f.syncing.SetLimit(filesSyncing)
	if err := cmp.Or(f.checkOwner(ctx, dump), f.readFooters()); err != nil {
		unlock()
		return nil, err
	}
	if err := cmp.Or(os.RemoveAll(f.path(stagingDir)), os.Mkdir(f.path(stagingDir), 0o700)); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *folder) close() {
	_ = f.syncing.Wait()
	_ = os.RemoveAll(f.path(stagingDir))
	f.unlock()
}

func (f *folder) path(place string) string { return filepath.Join(f.dir, filepath.FromSlash(place)) }

func (f *folder) stagedPath(index int) string {
	return filepath.Join(f.dir, stagingDir, strconv.Itoa(index))
}

var errNotOurs = errors.New("not written there by tapdeck")

// read opens one of our files. A copy of one in another place is not ours.
func (f *folder) read(place string, use func(file *parquet.File, written time.Time) error) error {
	info, err := os.Lstat(f.path(place))
	if err != nil {
		return err
	} else if !info.Mode().IsRegular() {
		return errNotOurs
	}
	file, err := os.Open(f.path(place))
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	footer, err := parquet.OpenFile(file, info.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return errNotOurs
	}
	if written, _ := footer.Lookup(placeKey); written != place {
		return errNotOurs
	}
	return use(footer, info.ModTime())
}

// footer is what one of our files says of itself.
type footer struct {
	digest, proof string
	rows          int64
}

func (f *folder) readFooters() error {
	for _, place := range f.places() {
		err := f.read(place, func(file *parquet.File, _ time.Time) error {
			dir, found := tableFolder(place), footer{rows: file.NumRows()}
			found.digest, _ = file.Lookup(digestKey)
			found.proof, _ = file.Lookup(proofKey)
			if f.found[dir] == nil {
				f.found[dir] = map[string]footer{}
			}
			f.found[dir][place] = found
			return nil
		})
		if err != nil && !errors.Is(err, errNotOurs) && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func tableFolder(place string) string {
	dir, _, _ := strings.Cut(place, "/")
	return dir
}

// want reports whether the place has that content already.
func (f *folder) want(place, digest string) (current bool, err error) {
	f.wanted[place] = true
	if found, ours := f.found[tableFolder(place)][place]; ours {
		return found.digest == digest, nil
	}
	if _, err := os.Lstat(f.path(place)); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return false, &problem.Problem{What: f.path(place) + " is in the way: tapdeck did not write it there, or it is damaged", Next: "move or delete it, and export again", Err: ErrBadFolder}
}

// stage names the file that commit will move to a place.
func (f *folder) stage(place string) string {
	f.staged = append(f.staged, place)
	return f.stagedPath(len(f.staged) - 1)
}

// finish closes a staged file once it is on the disk, which commit waits for.
func (f *folder) finish(file *os.File) {
	f.syncing.Go(func() error { return cmp.Or(file.Sync(), file.Close()) })
}

// commit puts the staged files in place, and removes those of ours that are no longer wanted.
func (f *folder) commit() (removed int, err error) {
	gone, err := f.unwanted()
	if err := cmp.Or(err, f.syncing.Wait()); err != nil {
		return 0, err
	}
	for i, place := range f.staged {
		pending.CopyPermissions(f.path(place), f.stagedPath(i))
		if err := cmp.Or(os.MkdirAll(f.path(path.Dir(place)), 0o700), pending.Rename(f.stagedPath(i), f.path(place))); err != nil {
			return 0, err
		}
	}
	for _, place := range gone {
		if err := os.Remove(f.path(place)); err != nil {
			return 0, err
		}
		// A folder that holds anything else stays, and so does a link to one.
		for dir := path.Dir(place); dir != "."; dir = path.Dir(dir) {
			if info, err := os.Lstat(f.path(dir)); err == nil && info.IsDir() {
				_ = os.Remove(f.path(dir))
			}
		}
	}
	return len(gone), nil
}

// places are those where an export may have put a file.
func (f *folder) places() []string {
	// The patterns are well formed.
	whole, _ := fs.Glob(os.DirFS(f.dir), "*/"+dataFile)
	byDay, _ := fs.Glob(os.DirFS(f.dir), "*/"+dayColumn+"=*/"+dataFile)
	return slices.Concat(whole, byDay)
}

func (f *folder) unwanted() (gone []string, err error) {
	for _, place := range f.places() {
		if f.wanted[place] {
			continue
		}
		if err := f.read(place, func(*parquet.File, time.Time) error { return nil }); err == nil {
			gone = append(gone, place)
		} else if !errors.Is(err, errNotOurs) && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return gone, nil
}
