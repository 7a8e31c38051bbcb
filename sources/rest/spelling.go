package rest

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"tapdeck/internal/parse"
	"tapdeck/sources/row"
)

// The values of a cursor's `format`.
const (
	isoFormat        = "iso"
	dateFormat       = "date"
	unixFormat       = "unix"
	unixMillisFormat = "unix_ms"
	numberFormat     = "number"
)

// spelling is how a server writes a cursor's values. One that compares them as text needs its own back. It is saved.
type spelling struct {
	Format string `json:"format"`
	// Layout and Offset, in seconds east, are for times as text.
	Layout string `json:"layout,omitempty"`
	Offset int    `json:"offset,omitempty"`
	// Quoted is for numbers that come as text.
	Quoted bool `json:"quoted,omitempty"`
	// Fixed means that the filter takes this spelling, and not that of the field.
	Fixed bool `json:"fixed,omitempty"`
}

// cursorValue is a cursor's value in one scale: microseconds since 1970, or the number itself.
type cursorValue int64

func cursorAt(t time.Time) cursorValue { return cursorValue(t.UnixMicro()) }
func (m cursorValue) time() time.Time  { return time.UnixMicro(int64(m)).UTC() }

var timeShape = regexp.MustCompile(`^\d{4}-\d\d-\d\d([T ])\d\d:\d\d(:\d\d)?(\.\d+)?( ?)(Z|UTC|[+-]\d\d(?::?\d\d)?)?$`)

// parseCursor gives a value with its spelling. A number is a time if it could be one of these decades, unless the format says otherwise.
func parseCursor(v []byte, format string) (m cursorValue, s spelling, ok bool) {
	text := textOf(v)
	if parts := timeShape.FindStringSubmatch(text); parts != nil {
		layout := time.DateOnly + parts[1] + "15:04"
		if parts[2] != "" {
			layout += ":05"
		}
		if parts[3] != "" {
			layout += "." + strings.Repeat("0", len(parts[3])-1)
		}
		layout += parts[4] + zoneLayout(parts[5])
		t, err := time.Parse(layout, text)
		_, offset := t.Zone()
		return cursorAt(t), spelling{Format: isoFormat, Layout: layout, Offset: offset}, err == nil && format != numberFormat
	} else if t, err := time.Parse(time.DateOnly, text); err == nil {
		return cursorAt(t), spelling{Format: dateFormat, Layout: time.DateOnly}, format != numberFormat
	} else if t, layout, isMail := parseMailDate(text); isMail {
		_, offset := t.Zone()
		return cursorAt(t), spelling{Format: isoFormat, Layout: layout, Offset: offset}, format != numberFormat
	}
	const firstSecond, lastSecond = 6e8, 42e8
	n, err := strconv.ParseFloat(text, 64)
	s.Quoted = len(v) > 0 && v[0] == '"'
	switch {
	case err != nil:
		return m, s, false
	case format != numberFormat && n >= firstSecond*1e3 && n < lastSecond*1e3, format == unixMillisFormat && n >= 0 && n < firstSecond:
		m, s.Format = cursorValue(n*1e3), unixMillisFormat
	case format != numberFormat && n >= firstSecond && n < lastSecond, format == unixFormat && n >= 0 && n < firstSecond:
		m, s.Format = cursorValue(n*1e6), unixFormat
	default:
		whole, _, _ := strings.Cut(text, ".")
		exact, isWhole := row.ParseInteger([]byte(whole))
		m, s.Format, ok = cursorValue(exact), numberFormat, isWhole
		return m, s, ok && (format == "" || format == numberFormat)
	}
	return m, s, true
}

var (
	mailShape = regexp.MustCompile(`^([A-Za-z]{3}, )?(\d\d?) [A-Za-z]{3} \d{4} \d\d:\d\d(:\d\d)? ([+-]\d\d:?\d\d|[A-Z]{1,3})( \(.*\))?$`)
	// mailZones are the names that RFC 2822 has. Go's parser would take most of them for UTC.
	mailZones = map[string]string{
		"GMT": "+0000", "UT": "+0000", "UTC": "+0000", "Z": "+0000", "EST": "-0500", "EDT": "-0400",
		"CST": "-0600", "CDT": "-0500", "MST": "-0700", "MDT": "-0600", "PST": "-0800", "PDT": "-0700",
	}
)

// parseMailDate reads such as "Thu, 20 Nov 2025 23:30:52 +0000".
func parseMailDate(text string) (t time.Time, layout string, ok bool) {
	parts := mailShape.FindStringSubmatch(text)
	if parts == nil {
		t, err := time.Parse(time.RubyDate, text)
		return t, time.RubyDate, err == nil
	}
	layout = " Jan 2006 15:04"
	if parts[3] != "" {
		layout += ":05"
	}
	weekday, zone := "", cmp.Or(mailZones[parts[4]], parts[4])
	if parts[1] != "" {
		weekday = "Mon, "
	}
	t, err := time.Parse(weekday+"2"+layout+" "+zoneLayout(zone), strings.TrimSuffix(text, parts[4]+parts[5])+zone)
	written := zoneLayout(zone)
	if parts[4] == "GMT" || parts[4] == "UTC" {
		written = parts[4]
	}
	return t, weekday + "02" + layout + " " + written, err == nil && (zone[0] == '+' || zone[0] == '-')
}

var (
	patternLetters = strings.NewReplacer(
		"YYYY", "2006", "yyyy", "2006", "%Y", "2006", "MM", "01", "%m", "01", "DD", "02", "dd", "02", "%d", "02",
		"HH", "15", "%H", "15", "mm", "04", "%M", "04", "ss", "05", "%S", "05", "SSS", "000", "%z", "-0700", "'", "")
	patternLayout = regexp.MustCompile(`^((2006|01|02)[-/. ]?){3}([T ]?15[:.-]?04([:.-]?05(\.000)?)?( ?(Z|-0700))?)?$`)
)

// layoutOf reads a pattern such as YYYY-MM-DD HH:mm or %Y-%m-%d %H:%M.
func layoutOf(pattern string) (layout string, ok bool) {
	layout = patternLetters.Replace(pattern)
	day := time.Date(2031, 11, 23, 0, 0, 0, 0, time.UTC)
	back, err := time.Parse(layout, day.Format(layout))
	return layout, err == nil && back.Equal(day) && patternLayout.MatchString(layout)
}

func zoneLayout(zone string) string {
	switch len(zone) {
	case len("+01:00"):
		return "-07:00"
	case len("+0100"):
		return "-0700"
	case len("+01"):
		if zone != "UTC" {
			return "-07"
		}
	}
	return zone
}

// as is the spelling that a configured format asks for.
func (s spelling) as(format string) spelling {
	switch format {
	case "":
		return s
	case isoFormat:
		return spelling{Format: format, Layout: time.RFC3339}
	case dateFormat:
		return spelling{Format: format, Layout: time.DateOnly}
	case unixFormat, unixMillisFormat, numberFormat:
		return spelling{Format: format, Quoted: s.Quoted && s.Format == format}
	}
	layout, _ := layoutOf(format)
	if !strings.Contains(layout, "15") {
		return spelling{Format: dateFormat, Layout: layout}
	}
	return spelling{Format: isoFormat, Layout: layout}.inZoneOf(s)
}

// inZoneOf is for a time of day without a zone, which is likeliest to be read in that of the field.
func (s spelling) inZoneOf(field spelling) spelling {
	if s.Format == isoFormat && !strings.ContainsAny(s.Layout, "Z7") {
		s.Offset = field.Offset
	}
	return s
}

func (s spelling) isTime() bool { return s.Format != numberFormat }

// step is the least difference that is sent.
func (s spelling) step() cursorValue {
	switch {
	case s.Format == numberFormat:
		return 1
	case s.Format == dateFormat:
		return cursorValue(day.Microseconds())
	case s.Format == isoFormat && !strings.Contains(s.Layout, "05"):
		return cursorValue(time.Minute.Microseconds())
	default:
		return cursorValue(time.Second.Microseconds())
	}
}

// below is a lower bound that lets m through, whether the server includes its bound or not. above is the like for what is before m.
func (s spelling) below(m cursorValue) cursorValue { return m - m%s.step() - s.step() }
func (s spelling) above(m cursorValue) cursorValue { return m + (s.step()-m%s.step())%s.step() }

func (s spelling) write(m cursorValue) value {
	switch s.Format {
	case isoFormat, dateFormat:
		return textValue(m.time().In(time.FixedZone("", s.Offset)).Format(s.Layout))
	case unixFormat:
		m = cursorValue(m.time().Unix())
	case unixMillisFormat:
		m = cursorValue(m.time().UnixMilli())
	}
	if s.Quoted {
		return textValue(strconv.FormatInt(int64(m), 10))
	}
	return strconv.AppendInt(nil, int64(m), 10)
}

// moment is when a value of the field lies. A date begins in the config's zone, as a typed one does.
func (m cursorValue) moment(s spelling, zone *time.Location) time.Time {
	if s.Format == dateFormat {
		return parse.FromWall(m.time(), zone)
	}
	return m.time()
}
