package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"tapdeck/internal/parse"
	"tapdeck/internal/show"
	"tapdeck/storage"
	"tapdeck/storage/importer"
	"tapdeck/ui/internal/kit"
)

// fileImport shows a file as the table that it would become, and brings it in. Only esc stops it.
type fileImport struct {
	host     kit.Host
	database string
	job      kit.Job
	// imported hears of the new table, and cancelled of an import that was stopped, perhaps too late.
	imported  func(table string)
	cancelled func()
	importDraft
}

// importDraft is an import that is not made yet. Without a file there is none.
type importDraft struct {
	file, table string
	// options are those that gave the preview, or the refusal. earlier are the ones to undo to.
	options importer.Options
	earlier []importer.Options
	preview *importer.Preview
	refusal error
	// sheets are those that a refusal has named.
	sheets []string
	// declined is why the last key changed nothing.
	declined error
	rows     previewGrid
	menu     *menu
	// loading is set once the job may change the database.
	loading bool
}

func (im *fileImport) ask() {
	im.host.Ask("Import the file:", "", kit.Prompt{Example: "a .csv, .tsv or .xlsx", Submit: func(typed string) error {
		// A file that is dragged onto a terminal may come in quotes.
		file, err := parse.Path(strings.Trim(typed, ` '"`))
		if err != nil {
			return err
		}
		if info, err := os.Stat(file); err != nil {
			return err
		} else if !info.Mode().IsRegular() {
			return errors.New("that is a folder or a pipe; give a file")
		}
		options := importer.Options{UsualZone: im.host.Frame().Now.Location()}
		for _, source := range im.host.Frame().Sources {
			options.Sources = append(options.Sources, source.Name)
		}
		im.importDraft = importDraft{file: file, table: importer.TableFor(file)}
		im.read(options, nil)
		return nil
	}})
}

// change reads the file again with other options.
func (im *fileImport) change(edit func(*importer.Options)) {
	options := im.options
	edit(&options)
	im.read(options, append(slices.Clip(im.earlier), im.options))
}

func (im *fileImport) undo() {
	last := len(im.earlier) - 1
	im.read(im.earlier[last], im.earlier[:last])
}

// read leaves the draft as it is until the whole file is read, so that the screen never shows one thing and imports another.
func (im *fileImport) read(options importer.Options, earlier []importer.Options) {
	database, file := im.database, im.file
	im.menu, im.declined = nil, nil
	kit.Start(im.host, &im.job, "reading "+show.Clean(filepath.Base(file)), func(ctx context.Context) (*importer.Preview, error) {
		return importer.Read(ctx, database, file, options)
	}, func(preview *importer.Preview, err error) {
		misfit := errors.Is(err, importer.ErrMisfit) && im.refusal == nil && !slices.Equal(options.Types, im.options.Types)
		if misfit || refusalIn(err).OfOption && im.preview != nil {
			im.declined = err
			return
		}
		im.preview.Close()
		preview = cmp.Or(preview, &importer.Preview{})
		im.options, im.earlier, im.preview, im.refusal = options, earlier, preview, err
		im.rows.set(preview)
		for _, a := range refusalIn(err).Answers {
			if a.Flag == "sheet" && a.Value != "" && !slices.Contains(im.sheets, a.Value) {
				im.sheets = append(im.sheets, a.Value)
			}
		}
	})
}

func (im *fileImport) load(replace bool) {
	preview, table := im.preview, im.table
	im.declined, im.loading = nil, true
	kit.Start(im.host, &im.job, "importing", func(ctx context.Context) (importer.Result, error) {
		return preview.Load(ctx, table, replace)
	}, func(result importer.Result, err error) {
		im.loading = false
		switch {
		case errors.Is(err, storage.ErrTableExists) && !replace:
			im.host.Confirm("Replace the table "+kit.Clip(table, 40)+"?", func() { im.load(true) })
		case err != nil:
			im.declined = err
		default:
			im.close()
			im.imported(result.Table)
			im.host.Say("Imported %s into %s", show.Plural(result.Rows, "row"), result.Table)
		}
	})
}

func (im *fileImport) close() {
	im.job.Stop()
	im.preview.Close()
	im.importDraft = importDraft{}
}

func (im *fileImport) back() {
	switch {
	case im.job.Doing != "" && !im.loading && im.preview != nil:
		im.job.Stop()
		im.host.Say("The change was cancelled")
	case im.menu != nil && !im.menu.answers:
		im.menu = nil
	default:
		im.close()
		im.cancelled()
		im.host.Say("The import was cancelled")
	}
}

// choices is the menu that has the keys, if any. A file that is refused always has one.
func (im *fileImport) choices() *menu {
	if im.menu == nil && im.refusal != nil && im.job.Doing == "" {
		im.menu = im.answers()
	}
	return im.menu
}

func (im *fileImport) actions() []kit.Action {
	back := kit.On("esc").Does("go back, or cancel the import").Hint("cancel").Run(im.back)
	undo := kit.On("u").Does("undo the last change").Hint("undo").When(len(im.earlier) > 0).Run(im.undo)
	settings := kit.On("o").Does("set the sheet, dates, decimal mark, separator, encoding, zone…").Hint("options").Run(func() { im.menu = im.settingsMenu() })
	if im.job.Doing != "" {
		return []kit.Action{back}
	} else if m := im.choices(); m != nil {
		return append(m.actions(), settings.When(m.answers), undo.When(m.answers && len(im.earlier) > 0), back)
	}
	line := im.rows.line()
	return slices.Concat(im.rows.actions(), []kit.Action{
		kit.On("enter").Does("import the table as it is shown").Hint("import").Run(func() { im.load(false) }),
		kit.On("t").Does("change the column's type").Hint("type").Run(func() { im.menu = im.typeMenu() }),
		kit.On("n").Does("change the table's name").Hint("name").Run(im.askName),
		settings,
		kit.On("H").Does("take the row as the header; on the header, have none").Hint("header").Run(func() {
			im.change(func(o *importer.Options) {
				o.Types, o.SkipRows = nil, without(o.SkipRows, line.Number)
				o.HeaderRow, o.NoHeader = line.Number, false
				if line.Header {
					o.HeaderRow, o.NoHeader = 0, true
				}
			})
		}),
		kit.On("x").Does("leave the row out, or bring it back").Hint("leave out").Run(func() { im.toggle(line) }),
		undo,
		kit.On("!").Does("show all notes").When(len(im.preview.Notes) > 0).Run(func() {
			notes := im.preview.Notes
			im.host.Page("Notes", func(_ kit.Frame, width int) []string { return noteLines(notes, width) })
		}),
		back,
	})
}

func without(lines []int, line int) []int {
	return slices.DeleteFunc(slices.Clone(lines), func(n int) bool { return n == line })
}

func (im *fileImport) toggle(line importer.Line) {
	switch {
	case slices.Contains(im.options.SkipRows, line.Number):
		im.change(func(o *importer.Options) { o.SkipRows = without(o.SkipRows, line.Number) })
	case line.Values != nil:
		im.change(func(o *importer.Options) { o.SkipRows = append(slices.Clip(o.SkipRows), line.Number) })
	case line.Header:
		im.host.Say("That is the header; H makes it data, or makes another row the header")
	default:
		im.menu = im.keepMenu()
	}
}

func (im *fileImport) askName() {
	im.host.Ask("Into the table:", im.table, kit.Prompt{Submit: func(table string) error {
		if table = strings.TrimSpace(table); table == "" {
			return errors.New("the table needs a name")
		}
		im.table, im.declined = table, nil
		return nil
	}})
}

func (im *fileImport) draw(width, height int) []string {
	var note string
	switch {
	case im.job.Doing != "":
		note = im.job.Doing + "; esc cancels"
	case im.refusal == nil:
		note = fmt.Sprintf("%s · column %d of %d", show.Plural(im.preview.Rows, "row"), im.rows.column+1, len(im.preview.Columns))
	}
	lines := []string{kit.Rule("Import into "+kit.Clip(show.Clean(im.table), width/3), note, width, true)}
	if im.preview == nil && im.refusal == nil {
		return lines
	}
	for _, err := range []error{im.refusal, im.declined} {
		if err != nil {
			lines = append(lines, kit.Styled(kit.Alarm, kit.WrapWithin(kit.Sentence(withKeys(err.Error())), " ", width, height/3))...)
		}
	}
	var below []string
	if m := im.choices(); m != nil {
		below = m.draw(width, (height-len(lines))*2/3)
	} else if im.refusal == nil && len(im.preview.Notes) > 0 {
		below = noteLines(im.preview.Notes, width)
		if most := max(height/3, 2); len(below) > most {
			below = append(below[:most-1], kit.Warning.Render(" … ! shows all notes"))
		}
		below = slices.Insert(below, 0, kit.Rule("Notes", "", width, false))
	}
	room := max(height-len(lines)-len(below), 0)
	return slices.Concat(lines, kit.Exactly(im.rows.draw(width, room, im.menu == nil), room), below)
}

func noteLines(notes []string, width int) (lines []string) {
	for _, note := range notes {
		lines = append(lines, kit.Styled(kit.Warning, kit.Wrap(kit.Sentence(withKeys(note)), " ", width))...)
	}
	return lines
}
