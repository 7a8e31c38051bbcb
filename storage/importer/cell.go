package importer

import "strings"

// cell is a value as its file gives it.
type cell struct {
	Text string
	// Typed means that a workbook has said what the value is. Text then spells a number with a point, a time
	// in the ISO way, and an error as Excel shows it, such as #N/A.
	Typed bool
	// Duration means that Text, spelled [-]h:mm:ss[.fraction] with any number of hours, is no time of day.
	Duration bool
	// Currency is the one that a number's format shows.
	Currency string
}

func (c cell) blank() bool { return strings.TrimSpace(c.Text) == "" }
