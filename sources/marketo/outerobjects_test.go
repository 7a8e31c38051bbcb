package marketo_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"tapdeck/sources/marketo/sim"
	"tapdeck/sync/enginetest"
)

// school has courses, which leads reach through enrollments and through a waiting list, and the grades of enrollments.
type school struct {
	*sim.Data
	courses, enrollments, waiting, grades *sim.CustomObject
}

func newSchool(courses int) school {
	data := sim.Generate(days(70))
	object := func(name string, outer bool, link sim.Link, fields ...string) sim.CustomObject {
		o := sim.CustomObject{Name: name, Outer: outer, Created: t0.AddDate(0, 0, -71), Fields: []sim.Field{{Name: "updatedAt", DataType: "datetime"}}}
		for _, field := range append([]string{"marketoGUID"}, fields...) {
			o.Fields = append(o.Fields, sim.Field{Name: field, DataType: "string"})
		}
		if link.Field != "" {
			o.Links = []sim.Link{link}
		}
		return o
	}
	data.CustomObjects = []sim.CustomObject{
		object("course_c", true, sim.Link{}, "title", "code"),
		object("enrollment_c", false, sim.Link{Field: "course", Object: "course_c", To: "code"}, "leadId", "course", "number"),
		object("waiting_c", false, sim.Link{Field: "wanted", Object: "Course", To: "Code"}, "leadId", "wanted", "number"),
		object("grade_c", true, sim.Link{Field: "enrollment", Object: "enrollment_c", To: "number"}, "enrollment", "number"),
	}
	s := school{data, &data.CustomObjects[0], &data.CustomObjects[1], &data.CustomObjects[2], &data.CustomObjects[3]}
	for n := range courses {
		code, at := fmt.Sprint("C", n), t0.Add(-time.Duration(1+n%70)*day)
		s.add(s.courses, at, sim.Record{"code": code, "title": "Course " + code})
		s.add(s.enrollments, at, sim.Record{"course": code, "number": fmt.Sprint("E", n)})
	}
	s.add(s.courses, t0.Add(-day), sim.Record{"code": "Art, advanced"})
	s.add(s.waiting, t0.Add(-60*day), sim.Record{"wanted": "Art, advanced"})
	s.add(s.waiting, t0.Add(-60*day), sim.Record{"wanted": "planned"})
	s.add(s.waiting, t0.Add(-60*day), sim.Record{})
	s.add(s.grades, t0.Add(-day), sim.Record{"enrollment": "E1", "number": "G1"})
	return s
}

func (s school) add(o *sim.CustomObject, at time.Time, record sim.Record) {
	record["marketoGUID"], record["updatedAt"] = fmt.Sprint(o.Name, len(o.Rows), at.Unix()), at
	if !o.Outer {
		record["leadId"] = s.Leads[len(o.Rows)%len(s.Leads)].Record["id"]
	}
	o.Rows = append(o.Rows, sim.Row{Record: record, Changed: at})
}

func (a *account) wantRecords(table string, o *sim.CustomObject) {
	a.tb.Helper()
	var want []enginetest.Row
	for _, row := range o.Rows {
		want = append(want, storedRow(row.Record))
	}
	a.WantRows("marketo_custom_"+table, want)
}

func TestTheFarSideOfAManyToManyIsReadAndKeptCurrent(t *testing.T) {
	enginetest.Slow(t)
	for name, options := range map[string]sim.Options{"by change": {}, "by lead": {NoUpdatedAt: true}} {
		t.Run(name, func(t *testing.T) {
			s := newSchool(310)
			a := newAccount(t, options, s.Data, "start_date: 2d, poll_interval: 1s, streams: [custom_course_c, custom_grade_c]")
			a.MustSync()
			a.wantRecords("course_c", s.courses)
			a.wantRecords("grade_c", s.grades)

			a.Edit(func(*sim.Data) {
				// One is made anew under its old code, one comes long after its link, and one loses its link and is renamed.
				s.add(s.courses, t0, sim.Record{"code": "C0"})
				s.add(s.courses, t0, sim.Record{"code": "planned"})
				s.courses.Rows = s.courses.Rows[1:]
				s.enrollments.Rows = s.enrollments.Rows[:309]
				s.courses.Rows[308].Record["title"] = "Renamed"
			})
			a.clock.Advance(time.Minute)
			a.MustSync()
			a.wantRecords("course_c", s.courses)
			a.Want("SELECT title FROM marketo_custom_course_c_versions WHERE _deleted_at IS NOT NULL", "[[Course C0]]")
		})
	}
}

func TestTheFarSideIsFoundWhenOnlyDescriptionsCouldTellOfLinks(t *testing.T) {
	s := newSchool(3)
	for i := range s.CustomObjects {
		s.CustomObjects[i].ListedBare = true
	}
	a := newAccount(t, sim.Options{}, s.Data, "poll_interval: 1s, streams: custom_*")
	a.MustSync()
	a.wantRecords("course_c", s.courses)
	a.Want("SELECT count(*) FROM marketo_custom_enrollment_c e JOIN marketo_custom_course_c c ON c.code = e.course", "[[3]]")
}

func TestAnInterruptedReadOfTheFarSideLosesNothing(t *testing.T) {
	for _, match := range []string{"waiting_c/export", "file.json"} {
		s := newSchool(70)
		a := newAccount(t, sim.Options{}, s.Data, "")
		failing, passed := true, 0
		a.behind("poll_interval: 1s, max_retries: 0, streams: custom_course_c", func(w http.ResponseWriter, r *http.Request) {
			if failing && strings.Contains(r.URL.Path, match) {
				passed++
				if passed > 1 {
					w.WriteHeader(http.StatusBadGateway)
					return
				}
			}
			a.ServeHTTP(w, r)
		})
		a.WantFailure("502")
		failing = false
		a.MustSync()
		a.wantRecords("course_c", s.courses)
		if n := len(a.Stats().Exports); n > 7 {
			t.Errorf("after a failure at %s, two links of three windows took %d exports", match, n)
		}
	}
}
