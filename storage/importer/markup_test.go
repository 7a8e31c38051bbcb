package importer

import (
	"archive/zip"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// The rows are changed at random, into right and wrong XML. Either way they must come out as encoding/xml alone reads them.
func TestMarkupReadsLikeTheDecoder(t *testing.T) {
	const rows = `<row r="2" hidden="1" x14ac:dy="0.2"><c r="B2" s="0"><v>1.5</v></c><c t="inlineStr"><is><t xml:space="preserve"> é &amp; &#34;&#xA;b` + "\r\n" + `</t></is></c></row>` + "\n" +
		`<row r="4"/> <x:row><x:c t="str"><x:f>SUM(A1:A2)</x:f><x:v/></x:c> <x:c/></x:row><row><c><f t="shared"/></c><c t="str"><v>a&lt;row>b</v></c></row>`
	pieces := []string{"", "", " ", "<", ">", "/", "&", `"`, "'", "=", ":", "r", "1", "\r", "\x01", "\xff", "\uffff", "]]>", "&#65;", "&#xD;", "&#x1F600;", "&#1;", "&#xD800;", "&#xFFFF;", "&#x;", "<!-- </row> -->", "<v>2</v>", "<c/>", "</row>", ` r="7"`}
	random, taken := rand.New(rand.NewPCG(1, 1)), 0
	for n := range 3000 {
		changed := rows
		for range min(n, 1+random.IntN(2)) {
			at := random.IntN(len(changed))
			changed = changed[:at] + pieces[random.IntN(len(pieces))] + changed[at+random.IntN(2):]
		}
		content := bookParts{rows: changed}.zipped(t, zip.Store)
		read := func(fast bool) string {
			a, err := openArchive(strings.NewReader(content), int64(len(content)))
			must(t, err)
			var got strings.Builder
			rr := &rowReader{workbook: &workbook{archive: a, cells: budget{free: freeBytes}}, take: func(r sheetRow) error {
				_, err := fmt.Fprintf(&got, "%+v\n", r)
				return err
			}}
			err = a.walkFast(t.Context(), "xl/s.xml", maxPartBytes, "row", func(m *markup) (ok bool, err error) {
				if fast {
					ok, err = rr.takePlain(m)
				}
				taken += oneIf(ok)
				return ok, err
			}, rr.visit)
			return fmt.Sprintf("%s%+v %v", &got, rr.row, err)
		}
		if fast, slow := read(true), read(false); fast != slow {
			t.Fatalf("%q gives\n%s\nand not\n%s", changed, fast, slow)
		} else if n == 0 && taken != 4 {
			t.Fatalf("%d of the 4 plain rows were taken", taken)
		}
	}
}

func TestSharedTextsPastTheMemory(t *testing.T) {
	var s sharedTexts
	defer s.close()
	texts := []string{"a", "", strings.Repeat("b", heldTextBytes), "", "c"}
	for _, text := range texts {
		must(t, s.add(text))
	}
	must(t, s.toTexts.Flush())
	must(t, s.toBounds.Flush())
	for i, want := range texts {
		if got, err := s.text(strconv.Itoa(i)); got != want || err != nil {
			t.Errorf("text %d is %.9q (%v)", i, got, err)
		}
	}
	if _, err := s.text("5"); err == nil {
		t.Error("there is a text past the last")
	}
}
