// Package functions has what queries can call beyond SQLite's own.
package functions

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"tapdeck/storage/internal/sqlite"
)

// Set is one connection's functions. Its fields may change between statements.
type Set struct {
	Now time.Time
	// Zone is the default.
	Zone *time.Location
	// Layout is the narrowest in which times are given.
	Layout string

	patterns map[string]*regexp.Regexp
	zones    map[string]*time.Location
}

// Add defines the functions on a connection.
func Add(conn *sqlite.Conn) (*Set, error) {
	s := &Set{Zone: time.UTC, patterns: map[string]*regexp.Regexp{}, zones: map[string]*time.Location{}}
	err := conn.AddMath()
	scalar := func(name string, f sqlite.Scalar, arguments ...int) {
		for _, n := range arguments {
			err = errors.Join(err, conn.AddScalar(name, n, func(args []sqlite.Argument) (any, error) {
				result, err := f(args)
				if err != nil {
					err = fmt.Errorf("%s(): %w", name, err)
				}
				return result, err
			}))
		}
	}
	scalar("regexp", s.matches, 2)
	scalar("split_part", splitPart, 3)
	scalar("casefold", casefold, 1)
	scalar("now", s.now, 0)
	scalar("ago", s.ago, 1)
	scalar("local_time", s.localTime, 1, 2)
	scalar("local_day", s.localDay, 1, 2)
	scalar("date_trunc", s.dateTrunc, 2, 3)
	for _, q := range []quantile{{name: "median"}, {name: "percentile", whole: 100}, {name: "percentile_cont", whole: 1}, {name: "percentile_disc", whole: 1, discrete: true}} {
		err = errors.Join(err, conn.AddAggregate(q.name, q.arguments(), func() sqlite.Aggregate { return new(q) }))
	}
	for _, d := range []deviation{{name: "stddev", lost: 1}, {name: "stddev_samp", lost: 1}, {name: "stddev_pop"}} {
		err = errors.Join(err, conn.AddAggregate(d.name, 1, func() sqlite.Aggregate { return new(d) }))
	}
	return s, err
}

// remembered works a value out once, and keeps few enough of them for keys that differ in every row.
func remembered[T any](known map[string]*T, key string, find func(string) (*T, error)) (*T, error) {
	const most = 1000
	if value := known[key]; value != nil {
		return value, nil
	} else if len(known) == most {
		clear(known)
	}
	value, err := find(key)
	known[key] = value
	return value, err
}

func (s *Set) matches(args []sqlite.Argument) (any, error) {
	pattern, err := remembered(s.patterns, args[0].Text(), regexp.Compile)
	if err != nil {
		return nil, fmt.Errorf("%.200w; the syntax is Go's, without lookaround or backreferences", err)
	}
	return pattern.MatchString(args[1].Text()), nil
}

// splitPart is PostgreSQL's.
func splitPart(args []sqlite.Argument) (any, error) {
	place, _ := args[2].Number()
	if place == 0 || place != math.Trunc(place) {
		return nil, errors.New("parts count from 1, or from -1 at the end")
	}
	parts := []string{args[0].Text()}
	if separator := args[1].Text(); separator != "" {
		parts = strings.Split(parts[0], separator)
	}
	if place < 0 {
		slices.Reverse(parts)
	}
	place = math.Abs(place)
	if place > float64(len(parts)) {
		return "", nil
	}
	return parts[int(place)-1], nil
}

// casefold also makes the two spellings of an accented letter one.
func casefold(args []sqlite.Argument) (any, error) {
	return norm.NFC.String(cases.Fold().String(norm.NFD.String(args[0].Text()))), nil
}
