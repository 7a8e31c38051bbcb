package importer

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"tapdeck/internal/scratch"
)

// heldTextBytes is the memory for a workbook's shared texts. Those that repeat most tend to come first.
const heldTextBytes = 24 << 20

// sharedTexts are the strings that cells name by number.
type sharedTexts struct {
	// held has the first texts end to end, and heldEnds where each ends.
	held     strings.Builder
	heldEnds []uint32
	// texts and bounds are files that have the others likewise.
	texts, bounds     *os.File
	toTexts, toBounds *bufio.Writer
	end               uint64
}

func (s *sharedTexts) close() { _, _ = s.texts.Close(), s.bounds.Close() }

func (s *sharedTexts) read(ctx context.Context, from *archive, part string) error {
	err := from.walkFast(ctx, part, maxPartBytes, "si", func(m *markup) (bool, error) {
		m.enter("si")
		if text := m.unformatted("si"); m.done() {
			return true, s.add(text.String())
		}
		return false, nil
	}, func(e xml.StartElement, read decode) error {
		if e.Name.Local != "si" {
			return nil
		}
		var text richText
		if err := read(&text); err != nil {
			return err
		}
		return s.add(text.String())
	})
	if s.toTexts != nil {
		if failed := errors.Join(s.toTexts.Flush(), s.toBounds.Flush()); failed != nil {
			return noScratch(failed)
		}
	}
	return err
}

func (s *sharedTexts) add(text string) (err error) {
	if s.toTexts == nil && s.held.Len()+len(text)+4*len(s.heldEnds) < heldTextBytes {
		s.held.WriteString(text)
		s.heldEnds = append(s.heldEnds, uint32(s.held.Len()))
		return nil
	}
	if s.toTexts == nil {
		if s.texts, err = scratch.File(""); err == nil {
			s.bounds, err = scratch.File("")
		}
		if err != nil {
			return noScratch(err)
		}
		s.toTexts, s.toBounds = bufio.NewWriter(s.texts), bufio.NewWriter(s.bounds)
		s.addBound()
	}
	_, _ = s.toTexts.WriteString(text) // Flush reports a failed write.
	s.end += uint64(len(text))
	s.addBound()
	return nil
}

func (s *sharedTexts) addBound() {
	_, _ = s.toBounds.Write(binary.BigEndian.AppendUint64(s.toBounds.AvailableBuffer(), s.end))
}

func (s *sharedTexts) text(index string) (string, error) {
	n, err := strconv.ParseUint(strings.TrimSpace(index), 10, 32)
	if err == nil && n < uint64(len(s.heldEnds)) {
		var start uint32
		if n > 0 {
			start = s.heldEnds[n-1]
		}
		return s.held.String()[start:s.heldEnds[n]], nil
	}
	var bounds [16]byte
	if err == nil {
		_, err = s.bounds.ReadAt(bounds[:], (int64(n)-int64(len(s.heldEnds)))*8)
	}
	if err != nil {
		return "", fmt.Errorf("it has no shared text %s", quote(index))
	}
	start := binary.BigEndian.Uint64(bounds[:8])
	text := make([]byte, binary.BigEndian.Uint64(bounds[8:])-start)
	_, err = s.texts.ReadAt(text, int64(start))
	return string(text), err
}
