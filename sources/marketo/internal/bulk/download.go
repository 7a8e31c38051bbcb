package bulk

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"

	"tapdeck/internal/problem"
	"tapdeck/internal/scratch"
	"tapdeck/sources/gate"
	"tapdeck/sources/marketo/internal/api"
)

const (
	copyBufferBytes = 256 << 10
	// copyBuffers is how far a download may be ahead of its checksum.
	copyBuffers = 6
)

// spool holds a download until it is verified.
type spool struct {
	file *os.File
	hash hash.Hash
	size int64
	// furthest is the most that any attempt has brought.
	furthest int64
	progress func(size int64)
}

func newSpool(dir string, progress func(int64)) (*spool, error) {
	file, err := scratch.File(dir)
	if err != nil {
		return nil, cannotSpool(err)
	}
	return &spool{file: file, hash: sha256.New(), progress: progress}, nil
}

func cannotSpool(err error) error {
	return &problem.Problem{
		What: fmt.Sprintf("cannot keep a download beside the database (%v)", err),
		Next: "free some disk space there, then retry; the export is not charged again",
		Err:  err,
	}
}

// add appends all that can be read to the file and its checksum, which is computed on another core.
func (s *spool) add(from io.Reader) error {
	free, written := make(chan []byte, copyBuffers), make(chan []byte, copyBuffers)
	for range copyBuffers {
		free <- make([]byte, copyBufferBytes)
	}
	var hashing sync.WaitGroup
	defer hashing.Wait()
	defer close(written)
	hashing.Go(func() {
		for piece := range written {
			s.hash.Write(piece)
			free <- piece[:cap(piece)]
		}
	})
	for {
		buffer := <-free
		n, err := from.Read(buffer)
		if _, err := s.file.WriteAt(buffer[:n], s.size); err != nil {
			return cannotSpool(err)
		}
		written <- buffer[:n]
		s.size += int64(n)
		s.progress(s.size)
		if err == io.EOF { // A break in the connection may wrap it.
			return nil
		} else if err != nil {
			return err
		}
	}
}

func (s *spool) startOver() {
	s.size = 0
	s.hash.Reset()
}

func (s *spool) close() { scratch.Drop(s.file) }

// download brings the job's file whole, resuming after a break. It costs no export quota.
func (x *Export) download(ctx context.Context, j job) (*spool, error) {
	w := x.Task.Watcher
	file, err := newSpool(x.Exporter.SpoolDir, func(size int64) { w.Progress(size, j.size()) })
	if err != nil {
		return nil, err
	}
	if j.FileSize != nil && j.size() == 0 && j.Records != nil && *j.Records == 0 {
		return file, nil
	}
	r := x.Kind.step(j.ID, "file")
	r.Prepare = func(request *http.Request) {
		if file.size > 0 {
			request.Header.Set("Range", fmt.Sprintf("bytes=%d-", file.size))
		}
	}
	if err := x.Exporter.client.Do(ctx, w, r, func(reply *gate.Reply) error { return x.receive(reply, r, j, file) }); err != nil {
		file.close()
		if UnknownJob(err) {
			err = fileGone(j)
		}
		return nil, err
	}
	return file, nil
}

func fileGone(j job) error {
	return &lostJob{reason: fmt.Sprintf("Marketo no longer has the file of export %s", j.ID)}
}

func (x *Export) receive(reply *gate.Reply, r api.Request, j job, file *spool) error {
	body := bufio.NewReader(reply.Body)
	resumes := strings.HasPrefix(reply.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", file.size))
	switch code := reply.StatusCode; {
	case code == http.StatusNotFound:
		return fileGone(j)
	case code == http.StatusPartialContent && resumes:
	case code == http.StatusPartialContent || code == http.StatusRequestedRangeNotSatisfiable:
		file.startOver()
		return gate.Passing(errors.New("the download could not be resumed"))
	case code != http.StatusOK || startsAsJSON(body):
		reply.Body = io.NopCloser(body)
		if _, err := api.Decode[job](x.Exporter.client, reply, r); err != nil {
			return err
		}
		return reply.Malformed(errors.New("JSON in place of a file"))
	default:
		file.startOver()
	}
	var rest io.Reader = body
	if j.FileSize != nil {
		rest = io.LimitReader(body, j.size()-file.size+1)
	}
	err := file.add(rest)
	if file.size > file.furthest {
		file.furthest = file.size
		reply.Progressed()
	}
	// A break after the last byte needs no further request.
	if err != nil && (j.FileSize == nil || file.size != j.size()) {
		return err
	}
	return verify(j, file)
}

// startsAsJSON spots an error sent in place of the file, whose header never starts with a brace.
func startsAsJSON(body *bufio.Reader) bool {
	start, _ := body.Peek(1)
	return string(start) == "{"
}

func verify(j job, file *spool) error {
	if j.FileSize != nil && file.size < j.size() {
		return gate.Passing(fmt.Errorf("the file of export %s ended after %d of %d bytes", j.ID, file.size, j.size()))
	}
	sum, checkable := strings.CutPrefix(strings.ToLower(j.Checksum), "sha256:")
	if (j.FileSize != nil && file.size > j.size()) || (checkable && sum != hex.EncodeToString(file.hash.Sum(nil))) {
		file.startOver()
		return gate.Passing(fmt.Errorf("the file of export %s does not match its size or checksum", j.ID))
	}
	return nil
}
