package jsonrow

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-faster/jx"

	"tapdeck/internal/problem"
	"tapdeck/sources/row"
)

const readBufferBytes = 64 << 10

// SyntaxError is JSON that is broken, cut off or of another shape than expected.
type SyntaxError struct{ error }

var errTooDeep = &problem.Problem{
	What: fmt.Sprintf("the source sent JSON nested past the limit of %d levels", row.MaxDepth),
	Next: "flatten that value at the source, or leave this stream out",
}

var errLongRow = row.TooLong("a row from the source")

// syntax tells an error at one of our limits from broken JSON.
func syntax(err error) error {
	if err == nil {
		return nil
	}
	if known, ok := errors.AsType[*problem.Problem](err); ok {
		return known
	}
	if TooDeep(err) {
		return errTooDeep
	}
	return &SyntaxError{rootOf(err)}
}

// TooDeep recognises the scanner's own limit on nesting, whose error it does not export.
func TooDeep(err error) bool { return err != nil && strings.Contains(rootOf(err).Error(), "depth") }

// rootOf drops the wrapping that the scanner adds for each level.
func rootOf(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// Each passes on the objects of an array as they arrive. The array is the whole body or, if member is set, that member
// of it, which may be null, or absent from `{}` and from a body that has the member named mark.
// An object is valid until use returns. An error from use is returned as it is.
func Each(body io.Reader, member, mark string, use func(object []byte) error) error {
	return EachUnchecked(body, member, mark, func(object []byte) error {
		if err := check(object); err != nil {
			return err
		}
		return use(object)
	})
}

// check returns a SyntaxError unless the text is one JSON value.
func check(value []byte) error {
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	d.ResetBytes(value)
	return syntax(d.Validate())
}

// EachUnchecked is Each for a use that finds out itself whether an object is valid, as Decoder.Object does.
func EachUnchecked(body io.Reader, member, mark string, use func(object []byte) error) error {
	c := &cutter{body: body}
	var useErr error
	array := func() error {
		return c.list("[", "]", func() error {
			object, err := c.value()
			switch {
			case err != nil:
				return err
			case !bytes.HasPrefix(object, []byte("{")):
				return errors.New("a row is not an object")
			case len(object) > row.MaxRowBytes:
				return errLongRow
			}
			useErr = use(object)
			return useErr
		})
	}
	var err error
	if member == "" {
		err = array()
	} else {
		err = unwrap(c, member, mark, array)
	}
	if useErr != nil {
		return useErr
	} else if err == nil {
		_, err = c.peek()
		if err == nil {
			err = errors.New("more follows its end")
		} else if errors.Is(err, errEnd) {
			return nil
		}
	}
	return syntax(err)
}

// unwrap calls array when the cutter is at the member.
func unwrap(c *cutter, member, mark string, array func() error) error {
	empty, marked, beside := true, false, 0
	err := c.list("{", "}", func() error {
		key, err := c.checkedValue()
		if err != nil {
			return err
		}
		name, err := jx.DecodeBytes(key).Str()
		if _, noColon := c.take(":"); err != nil || noColon != nil {
			return cmp.Or(err, noColon)
		}
		empty, marked = false, marked || name == member || name == mark
		if first, err := c.peek(); err != nil {
			return err
		} else if name == member && first != 'n' {
			return array()
		}
		value, err := c.checkedValue()
		beside += len(name) + len(value) + memberBytes
		if beside > mostBytesBesideRecords {
			return errEndless
		}
		if err == nil && (name == "error" || name == "errors") && !isBlank(value) && string(value) != "false" {
			return errors.New("it reports an error")
		}
		return err
	})
	if err == nil && !empty && !marked {
		return fmt.Errorf("it has no %s", member)
	}
	return err
}

func trimSpace(raw []byte) []byte {
	if len(raw) > 0 && raw[0] > ' ' {
		return raw
	}
	return bytes.TrimSpace(raw)
}
