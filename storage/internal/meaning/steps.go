package meaning

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

var (
	repeats   = regexp.MustCompile(` \(\d+ times\)$| \((skipped|failed)\)$`)
	stepJoint = regexp.MustCompile(`\s*(-+>|>+|→|,|;)\s*`)
	// labels tell things of one kind apart, as in Plan B or Webinar 2, and so are never slips.
	labels = regexp.MustCompile(`\d+|\b\pL\b`)
)

// CheckStep refuses a funnel's step that nobody took, if it is spelt almost like one that somebody did.
// isName says whether a text is the name of something, such as a page that has had no views.
func CheckStep(step string, taken []string, isName func(string) bool) error {
	var known []string
	for _, what := range taken {
		kind, _, _ := strings.Cut(repeats.ReplaceAllString(what, ""), ":")
		known = append(known, kind, repeats.ReplaceAllString(what, ""))
	}
	slices.Sort(known)
	known = slices.Compact(known)
	meant := nearestStep(step, known)
	if parts := stepJoint.Split(step, -1); meant == "" && len(parts) > 1 {
		for i, part := range parts {
			parts[i] = nearestStep(part, known)
		}
		if !slices.Contains(parts, "") {
			meant = strings.Join(parts, " > ")
		}
	}
	if meant == "" || strings.EqualFold(meant, step) {
		return nil
	}
	// The part of the step that differs may be a name in its own right.
	for rest, more := step, true; more && !strings.HasSuffix(strings.ToLower(meant), strings.ToLower(rest)); _, rest, more = strings.Cut(rest, " ") {
		if isName(rest) {
			return nil
		}
	}
	return fmt.Errorf("nobody took the step %.200q; write %s", step, meant)
}

// nearestStep compares what comes before a step's first % with the starts of the known ones.
func nearestStep(step string, known []string) (nearest string) {
	head, tail, isPattern := strings.Cut(step, "%")
	typed := strings.ToLower(strings.TrimSpace(head))
	best := min(len(typed)/4, 2) + 1
	for _, candidate := range known {
		if words, n := strings.Fields(candidate), len(strings.Fields(head)); isPattern && len(words) > n {
			candidate = strings.Join(words[:n], " ")
		}
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(typed, lower)
		switch {
		case distance > 0 && slices.Equal(sortedWords(typed), sortedWords(lower)):
			distance = 1
		case !slices.Equal(labels.FindAllString(typed, -1), labels.FindAllString(lower, -1)):
			continue
		}
		if distance < best {
			nearest, best = candidate, distance
		}
	}
	if isPattern && nearest != "" {
		return nearest + head[len(strings.TrimRight(head, " ")):] + "%" + tail
	}
	return nearest
}

func sortedWords(text string) []string { return slices.Sorted(slices.Values(strings.Fields(text))) }
