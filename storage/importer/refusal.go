package importer

import (
	"fmt"
	"strconv"

	"tapdeck/internal/problem"
	"tapdeck/internal/show"
	"tapdeck/sources/row"
)

// Refusal is why a file cannot be read with the options that it was given.
type Refusal struct {
	*problem.Problem
	// Answers are the options that its next step names.
	Answers []Answer
	// OfOption means that it is about an option's value, and not about the file.
	OfOption bool
}

func (r *Refusal) Unwrap() error { return r.Problem }

// Answer is an option that may settle a Refusal.
type Answer struct {
	// Flag names it as `tapdeck import` does, without the dashes. Value is empty if it takes none, or if only the user knows it.
	Flag, Value string
	// Column is set for a type, which is then the Value.
	Column string
}

func refuse(next, format string, args ...any) *Refusal {
	return &Refusal{Problem: &problem.Problem{What: show.Clean(fmt.Sprintf(format, args...)), Next: next}}
}

func refuseOption(next, format string, args ...any) error {
	r := refuse(next, format, args...)
	r.OfOption = true
	return r
}

func (r *Refusal) settledBy(answers ...Answer) error {
	r.Answers = answers
	return r
}

func eachOf(flag string, values ...string) (answers []Answer) {
	for _, value := range values {
		answers = append(answers, Answer{Flag: flag, Value: value})
	}
	return answers
}

func atLine(flag string, line int) Answer { return Answer{Flag: flag, Value: strconv.Itoa(line)} }

func asType(column string, kind row.Type) Answer {
	return Answer{Flag: "type", Value: string(kind), Column: column}
}
