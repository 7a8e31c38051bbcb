package explore

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"tapdeck/sources/row"
	"tapdeck/storage/importer"
	"tapdeck/ui/internal/kit"
)

// importOption is a flag of `tapdeck import`, as the app offers it.
type importOption struct {
	flag, label string
	// values are offered in a menu. With an example, others can be typed.
	values  []string
	example string
	// get gives "" for an option that is not set, and set takes that.
	get func(*importer.Options) string
	set func(*importer.Options, string) error
	// renames is set if the columns, and moves if the lines, may be others afterwards.
	renames, moves bool
}

func (s importOption) text(field func(*importer.Options) *string) importOption {
	s.get = func(o *importer.Options) string { return *field(o) }
	s.set = func(o *importer.Options, value string) error {
		*field(o) = value
		return nil
	}
	return s
}

func (s importOption) yesOrNo(field func(*importer.Options) *bool) importOption {
	s.values = []string{"yes"}
	s.get = func(o *importer.Options) string { return map[bool]string{true: "yes"}[*field(o)] }
	s.set = func(o *importer.Options, value string) error {
		*field(o) = value != ""
		return nil
	}
	return s
}

func (s importOption) number(field func(*importer.Options) *int) importOption {
	s.example = "a number"
	s.get = func(o *importer.Options) string { return strings.TrimLeft(strconv.Itoa(*field(o)), "0") }
	s.set = func(o *importer.Options, value string) (err error) {
		if *field(o), err = strconv.Atoi(cmp.Or(value, "0")); err != nil || *field(o) < 0 {
			return errors.New("give a whole number")
		}
		return nil
	}
	return s
}

var importOptions = []importOption{
	importOption{flag: "sheet", label: "sheet", example: "its name", renames: true, moves: true}.text(func(o *importer.Options) *string { return &o.Sheet }),
	importOption{flag: "dates", label: "order in dates", values: []string{"dmy", "mdy"}}.text(func(o *importer.Options) *string { return &o.Dates }),
	importOption{flag: "decimal", label: "decimal mark", values: []string{"point", "comma"}}.text(func(o *importer.Options) *string { return &o.Decimal }),
	importOption{flag: "timezone", label: "time zone", values: []string{"UTC"}, example: "Europe/Berlin"}.text(func(o *importer.Options) *string { return &o.Timezone }),
	importOption{flag: "delimiter", label: "separator", values: []string{"comma", "semicolon", "tab", "|", "none"}, example: "one character", renames: true}.
		text(func(o *importer.Options) *string { return &o.Delimiter }),
	importOption{flag: "encoding", label: "encoding", values: []string{"windows-1252", "macintosh", "utf-16le", "shift_jis"}, example: "windows-1250", renames: true}.
		text(func(o *importer.Options) *string { return &o.Encoding }),
	importOption{flag: "header-row", label: "header's line", renames: true}.number(func(o *importer.Options) *int { return &o.HeaderRow }),
	importOption{flag: "no-header", label: "no header", renames: true}.yesOrNo(func(o *importer.Options) *bool { return &o.NoHeader }),
	importOption{flag: "totals", label: "totals", values: []string{"keep", "skip"}}.text(func(o *importer.Options) *string { return &o.Totals }),
	importOption{flag: "keep-all", label: "keep all rows below the header"}.yesOrNo(func(o *importer.Options) *bool { return &o.KeepAll }),
	importOption{flag: "last-row", label: "last line"}.number(func(o *importer.Options) *int { return &o.LastRow }),
	importOption{flag: "skip-footer", label: "closing rows to leave out"}.number(func(o *importer.Options) *int { return &o.SkipFooter }),
	{flag: "skip-rows", label: "lines to leave out", example: "5, 812",
		get: func(o *importer.Options) string {
			return strings.ReplaceAll(strings.Trim(fmt.Sprint(o.SkipRows), "[]"), " ", ", ")
		},
		set: func(o *importer.Options, value string) error {
			o.SkipRows = nil
			for _, word := range strings.Fields(strings.ReplaceAll(value, ",", " ")) {
				line, err := strconv.Atoi(word)
				if err != nil {
					return errors.New("give the numbers of lines, with commas between them")
				}
				o.SkipRows = append(o.SkipRows, line)
			}
			return nil
		}},
	importOption{flag: "pad-rows", label: "pad short rows"}.yesOrNo(func(o *importer.Options) *bool { return &o.PadRows }),
	{flag: "null", label: "values that stand for none", example: "unknown | tbd",
		get: func(o *importer.Options) string { return strings.Join(o.Null, " | ") },
		set: func(o *importer.Options, value string) error {
			o.Null = nil
			for _, each := range strings.FieldsFunc(value, func(r rune) bool { return r == '|' }) {
				o.Null = append(o.Null, strings.TrimSpace(each))
			}
			return nil
		}},
}

func optionOf(flag string) (option importOption, found bool) {
	at := slices.IndexFunc(importOptions, func(s importOption) bool { return s.flag == flag })
	if at < 0 {
		return option, false
	}
	return importOptions[at], true
}

// valueWords are plainer than the flags' own.
var valueWords = map[string]string{"dmy": "day first", "mdy": "month first"}

func (s importOption) isSwitch() bool { return slices.Equal(s.values, []string{"yes"}) }

func (s importOption) with(value string) string {
	if s.isSwitch() {
		return s.label
	}
	return s.label + ": " + cmp.Or(valueWords[value], value)
}

func (im *fileImport) setOption(s importOption, value string) error {
	options := im.options
	if s.moves {
		options.HeaderRow, options.NoHeader, options.LastRow, options.SkipFooter, options.SkipRows = 0, false, 0, 0, nil
	}
	if s.renames {
		options.Types = nil
	}
	if s.flag == "header-row" || s.flag == "no-header" {
		options.HeaderRow, options.NoHeader = 0, false
	}
	if err := s.set(&options, value); err != nil {
		return err
	}
	im.change(func(o *importer.Options) { *o = options })
	return nil
}

// offer adds a value that the option is known to take.
func (im *fileImport) offer(m *menu, label string, s importOption, value string) {
	m.add(label, func() { im.declined = cmp.Or(im.setOption(s, value), im.declined) })
}

func (im *fileImport) settingsMenu() *menu {
	m := &menu{title: "Options"}
	for _, s := range importOptions {
		value := s.get(&im.options)
		m.add(kit.Left(s.label, 32)+cmp.Or(valueWords[value], value, "-"), func() { im.askOption(s) })
	}
	return m
}

func (im *fileImport) askOption(s importOption) {
	ask := func() {
		im.host.Ask(kit.Sentence(s.label)+":", s.get(&im.options), kit.Prompt{Example: s.example, Submit: func(typed string) error {
			return im.setOption(s, strings.TrimSpace(typed))
		}})
	}
	values := s.values
	if s.flag == "sheet" {
		values = im.sheets
	}
	if len(values) == 0 {
		ask()
		return
	}
	im.menu = &menu{title: kit.Sentence(s.label)}
	for _, value := range values {
		im.offer(im.menu, cmp.Or(valueWords[value], value), s, value)
	}
	if s.example != "" {
		im.menu.add("another…", ask)
	}
	im.offer(im.menu, "not set", s, "")
}

func (im *fileImport) typeMenu() *menu {
	column := im.preview.Columns[im.rows.column]
	m := &menu{title: "Type of " + column.Name}
	for _, kind := range importer.Types {
		m.add(string(kind), func() { im.setType(column.Name, kind) })
	}
	m.add("as its values suggest", func() { im.setType(column.Name, "") })
	m.list.Cursor = slices.IndexFunc(importer.Types, func(kind row.Type) bool { return strings.HasPrefix(string(column.Type), string(kind)) })
	m.list.Cursor = max(m.list.Cursor, 0)
	return m
}

func (im *fileImport) setType(column string, kind row.Type) {
	im.change(func(o *importer.Options) {
		o.Types = slices.DeleteFunc(slices.Clone(o.Types), func(given string) bool {
			name, _ := importer.SplitType(given)
			return name == column
		})
		if kind != "" {
			o.Types = append(o.Types, column+"="+string(kind))
		}
	})
}

// keepMenu has the ways to bring back a row that the user has not named.
func (im *fileImport) keepMenu() *menu {
	m := &menu{title: "Bring rows back"}
	m.add("keep the totals", func() { im.change(func(o *importer.Options) { o.Totals = "keep" }) })
	m.add("keep all rows below the header", func() {
		im.change(func(o *importer.Options) { o.KeepAll, o.Totals, o.LastRow, o.SkipFooter = true, "", 0, 0 })
	})
	return m
}
