package sqlite

// #cgo LDFLAGS: -lm
// #include "functions.h"
// #include <stdlib.h>
import "C"

import (
	"runtime/cgo"
	"unsafe"
)

// Argument is a value that SQL passes to a function. It is valid during the call.
type Argument struct{ value *C.sqlite3_value }

// IsNull reports SQL's null.
func (a Argument) IsNull() bool { return C.sqlite3_value_type(a.value) == C.SQLITE_NULL }

// Number reads a number, or text that spells one.
func (a Argument) Number() (number float64, ok bool) {
	if kind := C.sqlite3_value_numeric_type(a.value); kind != C.SQLITE_INTEGER && kind != C.SQLITE_FLOAT {
		return 0, false
	}
	return float64(C.sqlite3_value_double(a.value)), true
}

// Text is any value as SQLite would cast it.
func (a Argument) Text() string {
	text := C.sqlite3_value_text(a.value)
	return C.GoStringN((*C.char)(unsafe.Pointer(text)), C.sqlite3_value_bytes(a.value))
}

// Scalar returns nil, a bool, a float64 or a string. It is not called with a null, which gives null.
// The same arguments must give the same result throughout a statement.
type Scalar func(args []Argument) (any, error)

// Aggregate sums up a group, or a window as rows enter and leave it. It does not see rows whose first argument is null.
type Aggregate interface {
	Move(args []Argument, entering bool) error
	Result() any
}

// AddScalar defines a function for one number of arguments.
func (c *Conn) AddScalar(name string, arguments int, f Scalar) error {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return c.check(C.add_scalar(c.db, text, C.int(arguments), C.uintptr_t(cgo.NewHandle(f))))
}

// AddAggregate defines a function that also works with OVER.
func (c *Conn) AddAggregate(name string, arguments int, start func() Aggregate) error {
	text := C.CString(name)
	defer C.free(unsafe.Pointer(text))
	return c.check(C.add_aggregate(c.db, text, C.int(arguments), C.uintptr_t(cgo.NewHandle(start))))
}

// AddMath defines SQLite's optional math functions.
func (c *Conn) AddMath() error { return c.check(C.add_math(c.db)) }

func (c *Conn) check(status C.int) error {
	if status != C.SQLITE_OK {
		return c.failure(status)
	}
	return nil
}

func argumentsOf(values **C.sqlite3_value, count C.int) []Argument {
	return unsafe.Slice((*Argument)(unsafe.Pointer(values)), count)
}

//export callScalar
func callScalar(context *C.sqlite3_context, function C.uintptr_t, values **C.sqlite3_value, count C.int) {
	args := argumentsOf(values, count)
	for _, arg := range args {
		if arg.IsNull() {
			return
		}
	}
	result, err := cgo.Handle(function).Value().(Scalar)(args)
	if err != nil {
		result = err
	}
	give(context, result)
}

//export moveAggregate
func moveAggregate(context *C.sqlite3_context, start C.uintptr_t, state *C.uintptr_t, values **C.sqlite3_value, count, entering C.int) {
	args := argumentsOf(values, count)
	if args[0].IsNull() {
		return
	}
	if *state == 0 {
		*state = C.uintptr_t(cgo.NewHandle(cgo.Handle(start).Value().(func() Aggregate)()))
	}
	give(context, cgo.Handle(*state).Value().(Aggregate).Move(args, entering != 0))
}

//export reportAggregate
func reportAggregate(context *C.sqlite3_context, state C.uintptr_t, last C.int) {
	give(context, cgo.Handle(state).Value().(Aggregate).Result())
	if last != 0 {
		freeHandle(state)
	}
}

//export freeHandle
func freeHandle(handle C.uintptr_t) { cgo.Handle(handle).Delete() }

func give(context *C.sqlite3_context, result any) {
	switch result := result.(type) {
	case bool:
		var truth C.longlong
		if result {
			truth = 1
		}
		C.sqlite3_result_int64(context, truth)
	case float64:
		C.sqlite3_result_double(context, C.double(result))
	case string:
		C.sqlite3_result_text(context, C.CString(result), C.int(len(result)), (*[0]byte)(C.free))
	case error:
		text := C.CString(result.Error())
		defer C.free(unsafe.Pointer(text))
		C.sqlite3_result_error(context, text, -1)
	}
}
