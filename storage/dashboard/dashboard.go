// Package dashboard writes a period's answers as a file to send. It lays out what package answers gives, and computes no metric.
package dashboard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"tapdeck/internal/period"
	"tapdeck/internal/recipes"
	"tapdeck/storage/answers"
	"tapdeck/storage/export"
	"tapdeck/storage/query"
)

// Request says which dashboard to write, and where.
type Request struct {
	File answers.File
	// Recipes are the ready-made queries. The file's saved ones are added to them.
	Recipes []recipes.Recipe
	Period  period.Period
	// Output is the file to write. Its extension chooses the format.
	Output string
	Inputs query.Inputs
}

// Dashboard is what every format shows.
type Dashboard struct {
	Period period.Period
	// Made is in the period's zone.
	Made     time.Time
	Sections []answers.Section
}

// writers are the formats, by extension.
var writers = map[string]func(io.Writer, Dashboard) error{
	".html": writeHTML,
	".xlsx": writeXLSX,
}

var errNoAnswers = errors.New("the file has nothing for a dashboard; sync Marketo or Pendo, or save a query whose first line is -- dashboard")

// Check refuses an output that Save would refuse.
func (r Request) Check() error {
	if r.writer() == nil {
		return fmt.Errorf("the name %q does not say which format to write; end it in %s", r.Output, strings.Join(slices.Sorted(maps.Keys(writers)), " or "))
	}
	return export.Writable(r.Output, r.Inputs)
}

func (r Request) writer() func(io.Writer, Dashboard) error {
	return writers[strings.ToLower(filepath.Ext(r.Output))]
}

// Save works out the answers and writes them to a file that appears complete or not at all.
// An answer that fails, or lacks a stream, says so in its own section.
func Save(ctx context.Context, r Request) (Dashboard, error) {
	d := Dashboard{Period: r.Period, Made: r.File.Now.In(r.Period.Zone)}
	if err := r.Check(); err != nil {
		return d, err
	}
	all, err := answers.Find(r.File.Path, r.Recipes)
	if err != nil {
		return d, err
	}
	if len(all) == 0 {
		return d, errNoAnswers
	}
	d.Sections = r.File.Sections(ctx, all, r.Period)
	if err := ctx.Err(); err != nil {
		return d, err
	}
	var content strings.Builder
	if err := r.writer()(&content, d); err != nil {
		return d, err
	}
	return d, export.TextToFile(r.Output, r.Inputs, content.String())
}
