// Package answers is the view of a period's figures.
package answers

import "tapdeck/ui/internal/kit"

type view struct {
	kit.NoHooks
	host kit.Host
}

// New returns the view.
func New(host kit.Host) kit.View { return &view{host: host} }

func (v *view) Title() string                     { return "Answers" }
func (v *view) Legend() string                    { return "" }
func (v *view) Actions() []kit.Action             { return nil }
func (v *view) Draw(kit.Frame, int, int) []string { return nil }
