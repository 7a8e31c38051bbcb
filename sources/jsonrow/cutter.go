package jsonrow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"tapdeck/sources/row"
)

// cutter cuts a stream of JSON into values by their quotes and brackets alone. That is several
// times faster than checking them, which whoever decodes a value does anyway.
type cutter struct {
	body io.Reader
	// buffer is cut up to start.
	buffer []byte
	start  int
}

// more reads behind what is uncut, which it may move.
func (c *cutter) more() error {
	if len(c.buffer)-c.start > row.MaxRowBytes {
		return errLongRow
	}
	if c.start > 0 {
		c.buffer, c.start = c.buffer[:copy(c.buffer, c.buffer[c.start:])], 0
	}
	c.buffer = slices.Grow(c.buffer, readBufferBytes)
	n, err := io.ReadAtLeast(c.body, c.buffer[len(c.buffer):][:readBufferBytes], 1)
	c.buffer = c.buffer[:len(c.buffer)+n]
	if errors.Is(err, io.EOF) {
		return errEnd
	}
	return err
}

var errEnd = errors.New("unexpected EOF")

// peek returns the next byte that is no space.
func (c *cutter) peek() (byte, error) {
	for spaces := 0; ; spaces++ {
		if spaces > row.MaxRowBytes {
			return 0, errLongRow
		}
		if c.start == len(c.buffer) {
			if err := c.more(); err != nil {
				return 0, err
			}
		}
		if b := c.buffer[c.start]; b != ' ' && b != '\n' && b != '\r' && b != '\t' {
			return b, nil
		}
		c.start++
	}
}

// take cuts the next byte, which must be one of those wanted.
func (c *cutter) take(wanted string) (byte, error) {
	b, err := c.peek()
	if err == nil && !slices.Contains([]byte(wanted), b) {
		return 0, fmt.Errorf("unexpected %q", b)
	}
	if err == nil {
		c.start++
	}
	return b, err
}

// list calls item for each in an array or an object, whose brackets are given.
func (c *cutter) list(open, end string, item func() error) error {
	if _, err := c.take(open); err != nil {
		return err
	}
	if b, err := c.peek(); err == nil && b == end[0] {
		c.start++
		return nil
	}
	for afterItem := "," + end; ; {
		if err := item(); err != nil {
			return err
		}
		if b, err := c.take(afterItem); err != nil || b != ',' {
			return err
		}
	}
}

// value is unchecked, and valid until the cutter's next use. It must not be the last thing in the stream.
func (c *cutter) value() ([]byte, error) {
	if _, err := c.peek(); err != nil {
		return nil, err
	}
	for at, depth, quoted := 0, 0, false; ; {
		for text := c.buffer[c.start:]; at < len(text); at++ {
			if quoted {
				at, quoted = closingQuote(text, at)
				continue
			}
			switch b := text[at]; {
			case !structural[b]:
			case b == '"':
				quoted = true
			case b == '{' || b == '[':
				depth++
				if depth > 2*row.MaxDepth {
					return nil, errTooDeep
				}
			case depth == 0:
				c.start += at
				return bytes.TrimRight(text[:at], " \n\r\t"), nil
			case b == '}' || b == ']':
				depth--
				if depth == 0 {
					c.start += at + 1
					return text[:at+1], nil
				}
			}
		}
		if err := c.more(); err != nil {
			return nil, err
		}
	}
}

var structural = [256]bool{'"': true, '{': true, '[': true, '}': true, ']': true, ',': true, ':': true}

// closingQuote returns the place of the next quote, or of the text's last byte, and whether the string goes on after it.
func closingQuote(text []byte, from int) (at int, goesOn bool) {
	found := bytes.IndexByte(text[from:], '"')
	if found < 0 {
		return len(text) - 1, true
	}
	at = from + found
	for before := at - 1; text[before] == '\\'; before-- {
		goesOn = !goesOn
	}
	return at, goesOn
}

// checkedValue is value for one that nobody decodes.
func (c *cutter) checkedValue() ([]byte, error) {
	value, err := c.value()
	if err != nil {
		return nil, err
	}
	return value, check(value)
}
