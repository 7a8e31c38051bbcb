package jsonrow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-faster/jx"

	"tapdeck/sources"
)

const readBufferBytes = 64 << 10

// SyntaxError is JSON that is broken, cut off or of another shape than expected.
type SyntaxError struct{ error }

var errTooDeep = &sources.Problem{
	What: fmt.Sprintf("the source sent JSON nested past the limit of %d levels", sources.MaxDepth),
	Next: "flatten that value at the source, or leave this stream out",
}

// syntax tells a refusal at one of our limits from broken JSON.
func syntax(err error) error {
	if err == nil {
		return nil
	}
	if problem, ok := errors.AsType[*sources.Problem](err); ok {
		return problem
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

// Each passes on the objects of an array as they arrive. The array is the whole
// body or, if member is set, that member of it, which may be null, or absent from `{}`.
// An object is valid until use returns. An error from use is returned as it is.
func Each(body io.Reader, member string, use func(object []byte) error) error {
	return EachMarked(body, member, member, use)
}

// EachMarked is Each for a body that may also lack the member if it has the one named mark.
func EachMarked(body io.Reader, member, mark string, use func(object []byte) error) error {
	limited := &rowLimit{Reader: body}
	d := jx.Decode(limited, readBufferBytes)
	var useErr error
	array := func() error {
		return d.Arr(func(*jx.Decoder) error {
			limited.read = 0
			if d.Next() != jx.Object {
				return errors.New("a row is not an object")
			}
			object, err := d.Raw()
			if err != nil {
				return err
			}
			useErr = use(object)
			return useErr
		})
	}
	var err error
	if member == "" {
		err = array()
	} else {
		err = unwrap(d, member, mark, array)
	}
	switch {
	case useErr != nil:
		return useErr
	case limited.read > sources.MaxRowBytes:
		return sources.RowTooLong("a row from the source")
	case err == nil && !errors.Is(d.Skip(), io.EOF):
		err = errors.New("more follows its end")
	}
	return syntax(err)
}

// unwrap calls array when the decoder is at the member.
func unwrap(d *jx.Decoder, member, mark string, array func() error) error {
	empty, marked := true, false
	err := d.ObjBytes(func(_ *jx.Decoder, key []byte) error {
		name := string(key)
		empty, marked = false, marked || name == member || name == mark
		switch {
		case d.Next() == jx.Null:
		case name == member:
			return array()
		case name == "error" || name == "errors":
			report, err := d.Raw()
			if report = trimSpace(report); err != nil || isBlank(report) || string(report) == "false" {
				return err
			}
			return errors.New("it reports an error")
		}
		return d.Skip()
	})
	if err == nil && !empty && !marked {
		return fmt.Errorf("it has no %s", member)
	}
	return err
}

// rowLimit ends a body in which one row goes on for too long.
type rowLimit struct {
	io.Reader
	read int
}

func (r *rowLimit) Read(p []byte) (int, error) {
	if r.read > sources.MaxRowBytes {
		return 0, io.ErrShortBuffer
	}
	n, err := r.Reader.Read(p)
	r.read += n
	return n, err
}

// Member returns one member of an object as it is written, or nil.
func Member(object []byte, name string) (value jx.Raw) {
	d := jx.GetDecoder()
	defer jx.PutDecoder(d)
	d.ResetBytes(object)
	found := errors.New("found")
	_ = d.ObjBytes(func(_ *jx.Decoder, key []byte) error {
		if string(key) != name {
			return d.Skip()
		}
		value, _ = d.Raw()
		return found
	})
	return trimSpace(value)
}

// Text returns a member that is a string.
func Text(object []byte, name string) (string, bool) {
	text, err := jx.DecodeBytes(Member(object, name)).Str()
	return text, err == nil
}

// Int returns a member that is a whole number.
func Int(object []byte, name string) (int64, bool) { return sources.ParseInteger(Member(object, name)) }

func trimSpace(raw []byte) []byte {
	if len(raw) > 0 && raw[0] > ' ' {
		return raw
	}
	return bytes.TrimSpace(raw)
}
