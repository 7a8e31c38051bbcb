package importer

import (
	"bufio"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"io"
)

// aheadBytes is how much of a part is unpacked at a time, and the length up to which an element can be read as markup.
const aheadBytes = 256 << 10

// decode reads the element that is being visited, up to its end.
type decode func(into any) error

// walk visits each element of a part. It reads to the end, where the checksum is compared.
func (a *archive) walk(ctx context.Context, name string, limit uint64, visit func(xml.StartElement, decode) error) error {
	return a.walkFast(ctx, name, limit, "", nil, visit)
}

// walkFast is walk, but first offers each element of one name to take. Neither it nor what is in it is visited if it is taken.
func (a *archive) walkFast(ctx context.Context, name string, limit uint64, element string, take func(*markup) (bool, error), visit func(xml.StartElement, decode) error) error {
	part, err := a.openPart(name, limit)
	if err != nil {
		return err
	}
	input := &partReader{}
	if a.files[partKey(name)].UncompressedSize64 > aheadBytes {
		part = readAhead(part)
		input.text = bufio.NewReaderSize(part, 2*aheadBytes)
	} else {
		input.text = bufio.NewReaderSize(part, 16<<10)
	}
	defer func() { _ = part.Close() }()
	decoder := xml.NewDecoder(input)
	// Many sheets may name one part, so each reading counts.
	defer func() { a.unpacked.spent += decoder.InputOffset() + input.takenBytes }()
	for depth := 0; ctx.Err() == nil; {
		input.allowance = maxElementBytes
		token, err := decoder.Token()
		// After a tag, unlike after text, the decoder has not looked ahead.
		afterTag := false
		switch e := token.(type) {
		case xml.StartElement:
			depth, afterTag = depth+1, true
			err = visit(e, func(into any) error {
				depth--
				return decoder.DecodeElement(into, &e)
			})
		case xml.EndElement:
			depth, afterTag = depth-1, true
		}
		if err == nil && afterTag && take != nil && depth < maxDepth {
			err = input.offer(ctx, element, take)
		}
		if syntax, is := errors.AsType[*xml.SyntaxError](err); is {
			syntax.Line += input.takenLines
		}
		switch {
		case input.allowance == 0:
			return pastLimit("%d MiB for one cell or other element", maxElementBytes>>20)
		case depth > maxDepth:
			return pastLimit("%d levels of XML", maxDepth)
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		}
	}
	return ctx.Err()
}

// partReader gives the decoder one byte at a time, so that elements can be taken from in front of it.
type partReader struct {
	text *bufio.Reader
	// allowance is renewed for each element, so that no single one can fill the memory.
	allowance int
	// declined counts the bytes ahead that have been looked at, and were not taken. They are not looked at again.
	declined   int
	takenBytes int64
	takenLines int
}

func (p *partReader) ReadByte() (byte, error) {
	if p.allowance == 0 {
		return 0, io.EOF
	}
	p.allowance--
	p.declined--
	return p.text.ReadByte()
}

// Read is not called by the decoder, which prefers ReadByte.
func (p *partReader) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (p *partReader) offer(ctx context.Context, element string, take func(*markup) (bool, error)) error {
	var m markup
	for p.declined <= 0 && ctx.Err() == nil {
		// The decoder meets any error again.
		ahead, _ := p.text.Peek(max(p.text.Buffered(), p.text.Size()/8))
		var length int
		if m, length = nextElement(ahead, element); length == 0 {
			return nil
		}
		taken, err := take(&m)
		if !taken {
			p.declined = length
			return err
		}
		p.takenBytes, p.takenLines = p.takenBytes+int64(length), p.takenLines+bytes.Count(ahead[:length], []byte("\n"))
		_, _ = p.text.Discard(length)
		if err != nil {
			return err
		}
	}
	return nil
}

// readAhead unpacks a part on another goroutine.
func readAhead(part io.ReadCloser) io.ReadCloser {
	from, to := io.Pipe()
	go func() {
		buffered := bufio.NewWriterSize(to, aheadBytes)
		_, err := buffered.ReadFrom(part)
		_, _ = buffered.Flush(), part.Close()
		_ = to.CloseWithError(err)
	}()
	return from
}
