//go:build unix

package e2e_test

import (
	"bufio"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"tapdeck/internal/people"
	marketosim "tapdeck/sources/marketo/sim"
)

// prepared writes a file, and returns it mapped into memory, so that serving it costs the least.
func prepared(b *testing.B, path string, write func(*bufio.Writer)) []byte {
	file, err := os.Create(path)
	must(b, err)
	out := bufio.NewWriterSize(file, 1<<20)
	write(out)
	must(b, out.Flush())
	size, err := file.Seek(0, io.SeekEnd)
	must(b, errors.Join(err, file.Sync()))
	content, err := syscall.Mmap(int(file.Fd()), 0, int(size), syscall.PROT_READ, syscall.MAP_SHARED)
	must(b, errors.Join(err, file.Close()))
	b.Cleanup(func() { must(b, syscall.Munmap(content)) })
	return content
}

func exportOf(content []byte, rows int) marketosim.File {
	return marketosim.File{Content: content, Rows: rows, Checksum: fmt.Sprintf("sha256:%x", sha256.Sum256(content))}
}

func someTime(random *rand.Rand) string {
	return time.Unix(1.6e9+random.Int64N(1e8), 0).UTC().Format(time.RFC3339)
}

// inOrder and scattered number some rows from 0.
func inOrder(rows int) []int {
	return slices.Sorted(slices.Values(scattered(rows)))
}

func scattered(rows int) []int { return rand.New(rand.NewPCG(4, 4)).Perm(rows) }

// wideLeads has 60 columns. Past the first four, each is null in 55% of the rows.
func wideLeads(b *testing.B, path string, ids []int) *marketosim.Data {
	fields := []marketosim.Field{{Name: "id", DataType: "integer"}, {Name: "email", DataType: "email"}, {Name: "createdAt", DataType: "datetime"}, {Name: "updatedAt", DataType: "datetime"}}
	for types := strings.Fields("string string datetime integer string boolean currency date"); len(fields) < 60; {
		fields = append(fields, marketosim.Field{Name: fmt.Sprint("field", len(fields)), DataType: types[len(fields)%len(types)]})
	}
	random := rand.New(rand.NewPCG(1, uint64(len(ids))))
	values := map[string]func() string{
		"string": func() string {
			return people.Nth(random.IntN(100)).Company + []string{"", " and partners"}[random.IntN(2)]
		},
		"datetime": func() string { return someTime(random) },
		"date":     func() string { return someTime(random)[:10] },
		"integer":  func() string { return strconv.Itoa(random.IntN(100_000)) },
		"boolean":  func() string { return strconv.FormatBool(random.IntN(2) == 0) },
		"currency": func() string { return fmt.Sprintf("%.2f", random.Float64()*1e5) },
	}
	content := prepared(b, path, func(out *bufio.Writer) {
		for i, f := range fields {
			_, _ = out.WriteString(f.Name + map[bool]string{false: ",", true: "\n"}[i == len(fields)-1])
		}
		for _, id := range ids {
			_, _ = fmt.Fprintf(out, "%d,%s,%s,%s", id+1, people.Nth(random.IntN(1e8)).Email, someTime(random), someTime(random))
			for _, f := range fields[4:] {
				cell := "null"
				if random.IntN(100) >= 55 {
					cell = values[f.DataType]()
				}
				if f.DataType == "string" && random.IntN(20) == 0 {
					cell = `"` + cell + `, ""Inc."""`
				}
				_, _ = out.WriteString("," + cell)
			}
			_ = out.WriteByte('\n')
		}
	})
	return &marketosim.Data{LeadFields: fields, Files: map[string]marketosim.File{"leads": exportOf(content, len(ids))}}
}

func manyActivities(b *testing.B, path string, ids []int) *marketosim.Data {
	random := rand.New(rand.NewPCG(2, uint64(len(ids))))
	content := prepared(b, path, func(out *bufio.Writer) {
		_, _ = out.WriteString("marketoGUID,leadId,activityDate,activityTypeId,campaignId,primaryAttributeValueId,primaryAttributeValue,attributes\n")
		for _, n := range ids {
			_, _ = fmt.Fprintf(out, `%d,%d,%s,%d,%d,%[5]d,Spring webinar %[5]d,"{""Campaign Run ID"":%d,""Choice Number"":0,""Step ID"":%[5]d,""User Agent"":""Mozilla/5.0 (X11; Linux x86_64)""}"`+"\n",
				100_000_000+n, random.IntN(200_000), time.Unix(1.7e9+int64(n), 0).UTC().Format(time.RFC3339), 1+random.IntN(10), random.IntN(500), random.IntN(9999))
		}
	})
	return &marketosim.Data{Files: map[string]marketosim.File{"activities": exportOf(content, len(ids))}}
}

// keyedTap writes a tap whose keys are 32 hexadecimal digits, with a state after each thousand records.
func keyedTap(b *testing.B, dir string, rows int, random bool) {
	numbers := rand.New(rand.NewPCG(5, 5))
	prepared(b, filepath.Join(dir, "input"), func(out *bufio.Writer) {
		_, _ = out.WriteString(`{"type":"SCHEMA","stream":"things","key_properties":["id"],"schema":{"properties":{"id":{"type":"string"},"n":{"type":"integer"},"name":{"type":"string"},"at":{"type":"string","format":"date-time"}}}}` + "\n")
		for n := range rows {
			first := uint64(n)
			if random {
				first = numbers.Uint64()
			}
			_, _ = fmt.Fprintf(out, `{"type":"RECORD","stream":"things","record":{"id":"%016x%016x","n":%d,"name":%q,"at":%q}}`+"\n", first, numbers.Uint64(), n, people.Nth(n).Email, someTime(numbers))
			if n%1000 == 999 {
				_, _ = fmt.Fprintf(out, `{"type":"STATE","value":{"n":%d}}`+"\n", n)
			}
		}
	})
	must(b, os.WriteFile(filepath.Join(dir, "tap.sh"), []byte(`if [ "$1" = --discover ]; then echo {}; else cat input; fi`), 0o600))
	must(b, os.WriteFile(filepath.Join(dir, "tapdeck.yaml"), []byte("sources: {tap: {type: singer, command: [sh, tap.sh]}}"), 0o600))
}

// eventLog is guide events in order of time, one on each line. It serves the queries that tapdeck makes of them.
type eventLog struct {
	lines []byte
	// starts has one more entry than times: the end.
	times  []int64
	starts []int
}

var eventFields = strings.Fields(`guideTimestamp browserTime type guideId guideStepId visitorId accountId accountIds appId url serverName
	remoteIp userAgent eventId country region latitude longitude loadTime language`)

func manyGuideEvents(b *testing.B, path string, rows int, from, to time.Time) *eventLog {
	log, random := &eventLog{starts: []int{0}}, rand.New(rand.NewPCG(3, 3))
	log.lines = prepared(b, path, func(out *bufio.Writer) {
		for n := range int64(rows) {
			at, visitor, guide := from.UnixMilli()+n*to.Sub(from).Milliseconds()/int64(rows), random.IntN(50_000), random.IntN(40)
			written, _ := fmt.Fprintf(out, `{"guideTimestamp":%d,"browserTime":%d,"type":"guideSeen","guideId":"Xk3vQ9mZr7TbW2nLc5HdYa8pJ%02d","guideStepId":"Rf6sN1uEw4GyK8oCi3MqVb7z%02[3]d%d",`+
				`"visitorId":"visitor-%d","accountId":"account-%d","accountIds":["account-%[6]d"],"appId":-323232,"url":"https://app.example.com/projects/%d/reports","serverName":"app.example.com",`+
				`"remoteIp":"203.0.113.%d","userAgent":"Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36",`+
				`"eventId":"","country":"US","region":"NC","latitude":35.%04d,"longitude":-78.%04[9]d,"loadTime":%d,"language":"en-US"}`+"\n",
				at, at-random.Int64N(2000), guide, random.IntN(4), visitor, visitor/20, random.IntN(1e6), visitor%250, visitor%9999+1, random.IntN(900))
			log.times, log.starts = append(log.times, at), append(log.starts, log.starts[n]+written)
		}
	})
	return log
}

var timeFilter = regexp.MustCompile(`^guideTimestamp (?:>= (\d+) && guideTimestamp < (\d+)|== (\d+))$`)

func (l *eventLog) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var query struct {
		Request struct {
			Pipeline []struct {
				Filter string
				Limit  int
			}
		}
	}
	if json.NewDecoder(r.Body).Decode(&query) != nil {
		_, _ = io.WriteString(w, "{}")
		return
	}
	steps := query.Request.Pipeline
	bounds := timeFilter.FindStringSubmatch(steps[1].Filter)
	from, _ := strconv.ParseInt(bounds[1]+bounds[3], 10, 64)
	to, err := strconv.ParseInt(bounds[2], 10, 64)
	if err != nil {
		to = from + 1
	}
	first, _ := slices.BinarySearch(l.times, from)
	end, _ := slices.BinarySearch(l.times, to)
	if limit := steps[len(steps)-1].Limit; limit > 0 {
		end = min(end, first+limit)
	}
	out := bufio.NewWriterSize(w, 256<<10)
	_, _ = out.WriteString(`{"results":[`)
	for n := first; n < end; n++ {
		if n > first {
			_ = out.WriteByte(',')
		}
		_, _ = out.Write(l.lines[l.starts[n] : l.starts[n+1]-1])
	}
	_, _ = out.WriteString("]}")
	_ = out.Flush()
}
