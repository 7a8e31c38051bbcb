package export

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestTheShortcutReadsTimesAsTheLibraryDoes(t *testing.T) {
	const alphabet = "0123456789-:.TZ +x"
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	layouts := []string{time.DateOnly, time.RFC3339, "2006-01-02T15:04:05.000Z", "2006-01-02T15:04:05.000000Z", "2006-01-02T15:04:05.0000000Z"}
	for range 100_000 {
		at := time.Date(1890, 1, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(random.Int64N(220 * 365 * 24 * int64(time.Hour))))
		text := []byte(at.Format(layouts[random.IntN(len(layouts))]))
		if place := random.IntN(2 * len(text)); place < len(text) && place != len("2006") {
			text[place] = alphabet[random.IntN(len(alphabet))]
		}
		for typed, layout := range map[valueType]string{asDate: time.DateOnly, asTime: time.RFC3339, asLocal: "2006-01-02T15:04:05"} {
			got, ok := typed.storedMicros(text)
			if !ok {
				continue
			}
			taken++
			if want, err := time.Parse(layout, string(text)); err != nil || !want.Equal(time.UnixMicro(got)) {
				t.Fatalf("%s as a %s is %v, want %v (%v)", text, typed, time.UnixMicro(got).UTC(), want, err)
			}
		}
	}
	if taken < 30_000 {
		t.Errorf("the shortcut took only %d", taken)
	}
}
