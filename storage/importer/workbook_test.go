package importer

import (
	"archive/zip"
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
)

// zipOf takes names and contents in turn.
func zipOf(t *testing.T, parts ...string) string {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for i := 0; i < len(parts); i += 2 {
		w, err := archive.Create(parts[i])
		must(t, err)
		_, err = w.Write([]byte(parts[i+1]))
		must(t, err)
	}
	must(t, archive.Close())
	return content.String()
}

// linksTo takes kinds and targets in turn. A link's id is its kind.
func linksTo(links ...string) string {
	var list string
	for i := 0; i < len(links); i += 2 {
		list += fmt.Sprintf(`<Relationship Id="%s" Type="http://purl.oclc.org/ooxml/officeDocument/relationships/%[1]s" Target="%s"/>`, links[i], links[i+1])
	}
	return "<Relationships>" + list + "</Relationships>"
}

// sheetOf takes rows such as "a|1|=SUM(B1:B2)=1", where a formula is followed by its result.
func sheetOf(rows ...string) string {
	var data string
	for _, r := range rows {
		data += "<row>"
		for text := range strings.SplitSeq(r, "|") {
			if formula, result, found := strings.Cut(strings.TrimPrefix(text, "="), "="); found {
				data += "<c><f>" + formula + "</f><v>" + result + "</v></c>"
			} else if strings.Trim(text, "0123456789") == "" {
				data += "<c><v>" + text + "</v></c>"
			} else {
				data += `<c t="inlineStr"><is><t>` + text + "</t></is></c>"
			}
		}
		data += "</row>"
	}
	return "<sheetData>" + data + "</sheetData>"
}

// bookOf has one sheet, and parts that are tables or pivot tables.
func bookOf(t *testing.T, sheet string, declared ...string) string {
	var links, parts []string
	for i, part := range declared {
		kind, name := "table", fmt.Sprint("t", i, ".xml")
		if strings.HasPrefix(part, "<pivot") {
			kind = "pivotTable"
		}
		links, parts = append(links, kind, "../"+name), append(parts, "xl/"+name, part)
	}
	return zipOf(t, append(parts, "xl/workbook.xml", `<workbook><sheet name="S" id="worksheet"/></workbook>`,
		"xl/_rels/workbook.xml.rels", linksTo("worksheet", "w/s.xml"),
		"xl/w/s.xml", "<worksheet>"+sheet+"</worksheet>", "xl/w/_rels/s.xml.rels", linksTo(links...))...)
}

func TestPartsAreFoundThroughRelationships(t *testing.T) {
	book := func(name, folder, target, sheetName string) string {
		return zipOf(t, "_rels/.rels", linksTo("officeDocument", name),
			folder+"book.xml", `<x:workbook xmlns:x="x" xmlns:r="r"><x:sheet name="S" sheetId="1" r:id="worksheet"/></x:workbook>`,
			folder+"_rels/book.xml.rels", linksTo("worksheet", target, "styles", "none.xml", "sharedStrings", "none.xml"),
			sheetName, `<x:worksheet xmlns:x="x"><x:row><x:c t="str"><x:v>a</x:v></x:c></x:row><x:row><x:c><x:v>1</x:v></x:c></x:row></x:worksheet>`)
	}
	none := Options{}
	check(t, []fileCase{
		{"at the root", book("book.xml", "", "s.xml", "s.xml"), none, "a: 1", "lacks its formats"},
		{"absolute", book("/x/book.xml", "x/", "/y/s.xml", "y/s.xml"), none, "a: 1", ""},
		{"upwards", book("./x/book.xml", "x/", "../s.xml", "/s.xml"), none, "a: 1", ""},
		{"encoded", book("x/book.xml", "x/", "my%20s.xml", "x/my s.xml"), none, "a: 1", ""},
		{"encoded name", book("x/book.xml", "x/", "my s.xml", "x/my%20s.xml"), none, "a: 1", ""},
		{"Windows", book(`X\Book.xml`, `x\`, `Y\s.xml`, `x\y\S.xml`), none, "a: 1", ""},
		{"lost sheet", book("book.xml", "", "s.xml", "other.xml"), none, "", `no part "s.xml"`},
		{"a document", zipOf(t, "_rels/.rels", linksTo("officeDocument", "d.xml"), "d.xml", "<document/>"), none, "", "not an xlsx workbook"},
		{"escapes", bookOf(t, sheetOf("a", "_xD83D__xde00_ _x005F_x0041_ _x0041__x0042_")), none, "a: '😀 _x0041_ AB'", ""},
	})
}

func TestDeclaredTables(t *testing.T) {
	table := func(name, ref, more string) string {
		return fmt.Sprintf(`<table displayName="%s" ref="%s" %s><autoFilter ref="A1:A1"/><tableColumn name="Rep"/><tableColumn name="Won"/></table>`, name, ref, more)
	}
	const plain, totals = "rep won: 'Ann' 10 / 'Bob' 20", `totalsRowCount="1"`
	below := func(ref, more string, rows ...string) string {
		return bookOf(t, sheetOf(append([]string{"Rep|Won", "Ann|10", "Bob|20"}, rows...)...), table("T", ref, more))
	}
	two := bookOf(t, sheetOf("Rep|Won", "Ann|10", "Bob|20", "Rep|Won", "Cy|5"), table("T", "A1:B3", ""), table("U", "A4:B5", ""))
	none := Options{}
	check(t, []fileCase{
		{"remarks around", bookOf(t, sheetOf("x|y|z|w", "|Rep|Won", "p|Ann|10|=NOW()=", "|Bob|20|q", "||unaudited"), table("T", "B2:C4", "")), none, plain, `skipped 7 cells outside it, from A1, "x"`},
		{"totals", below("A1:B4", totals, "Ergebnis|30"), none, plain, "Ergebnis"},
		{"unsaved totals", below("A1:B4", totals, "Ergebnis|=SUBTOTAL(109,T[Won])="), none, plain, ""},
		{"totals of a sheet read whole", below("A1:B4", totals, "Ergebnis|30"), Options{HeaderRow: 1}, plain, "Ergebnis"},
		{"counted footer", below("A1:B4", totals, "Ergebnis|30", "unaudited"), Options{SkipFooter: 2}, plain, ""},
		{"added rows", below("A1:B2", "", "Cy|5", "", "Rate:|7"), none, plain + " / 'Cy' 5", "read on for 2 rows"},
		{"added below a gap", below("A1:B3", "", "", "Cy|5"), none, "", "row 5 of My List.csv looks like data"},
		{"added below the totals", below("A1:B4", totals, "Ergebnis|30", "Cy|5"), none, "", "row 5 of My List.csv looks like data"},
		{"added below a remark", below("A1:B3", "", "Di", "Cy|5"), none, "", "--header-row 1"},
		{"computed below", below("A1:B3", "", "Keskiarvo|=AVERAGE(T[Won])=15"), none, plain, "Keskiarvo"},
		{"all rows", below("A1:B3", "", "", "Cy|5"), Options{KeepAll: true}, plain + " / 'Cy' 5", ""},
		{"the table alone", below("A1:B4", totals, "Ergebnis|30", "Cy|5"), Options{Sheet: "T"}, plain, "A5"},
		{"no header row", bookOf(t, sheetOf("Ann|10", "Bob|20"), table("T", "A1:B2", `headerRowCount="0"`)), none, plain, ""},
		{"two tables", two, none, "", `"T" (A1:B3), "U" (A4:B5); give one's name with --sheet`},
		{"by name", two, Options{Sheet: "t"}, plain, ""},
		{"by header", two, Options{HeaderRow: 4}, "rep won: 'Cy' 5", ""},
		{"no such name", two, Options{Sheet: "V"}, "", `"S", "T", "U"`},
	})
}

func TestTotalsThatAWorkbookComputes(t *testing.T) {
	const pivot = `<pivotTableDefinition><location ref="A1:B6" firstDataRow="1"/>
		<rowItems><i><x/></i><i r="1"><x/></i><i r="1"><x/></i><i><x/></i><i t="grand"><x/></i></rowItems><colItems><i t="grand"/></colItems></pivotTableDefinition>`
	none := Options{}
	check(t, []fileCase{
		{"sums", bookOf(t, sheetOf("a|b", "x|1", "y|2", "Yhteensä|=SUBTOTAL(9,B2:B3)=3", "z|5", "Kaikki|=SUM($B$4,B5)=8")), none, "a b: 'x' 1 / 'y' 2 / 'z' 5", "Yhteensä"},
		{"running sums", bookOf(t, sheetOf("a|b", "=1=1|=SUM(A$2:A2)=1", "=2=2|=SUM(A$2:A3)=3")), none, "a b: 1 1 / 2 3", ""},
		{"a sum beside data", bookOf(t, sheetOf("a|b", "5|1", "7|2", "9|=SUM(B2:B3)=3")), none, "a b: 5 1 / 7 2 / 9 3", ""},
		{"pivot", bookOf(t, sheetOf("a|b", "West|3", "x|1", "y|2", "East|4", "Kaikki|7"), pivot), none, "a b: 'x' 1 / 'y' 2 / 'East' 4", "West"},
	})
}

func TestMergedCells(t *testing.T) {
	merged := func(refs string, rows ...string) string {
		sheet := sheetOf(rows...)
		for ref := range strings.FieldsSeq(refs) {
			sheet += `<mergeCell ref="` + ref + `"/>`
		}
		return bookOf(t, sheet)
	}
	twoRows := merged("A1:A2 B1:C1 D1:E1", "Rep|Q1||Q2", "|Plan|Won|Plan|Won", "Ann|1|2|3|4")
	none := Options{}
	check(t, []fileCase{
		{"labels and amounts", merged("C2:C3 A2:A3", "a|b|c", "West|x|5", "|y", "East|z|7"), none, "a b c: 'West' 'x' 5 / 'West' 'y' NULL / 'East' 'z' 7", "1 merged number"},
		{"numbers as labels", merged("A2:A3", "Order ID|b", "17|x", "|y"), none, "order_id b: 17 'x' / 17 'y'", "repeated merged labels"},
		{"amounts first", merged("A2:A3 C2:C3", "Budget|b|c", "500|x|CHF 20", "|y"), none, "budget b c: 500 'x' 20 / NULL 'y' NULL", "2 merged numbers"},
		{"tall rows", merged("A2:A3 B2:B3", "a|b", "x|1", "", "y|2"), none, "a b: 'x' 1 / 'y' 2", ""},
		{"two rows of names", twoRows, none, "rep q1_plan q1_won q2_plan q2_won: 'Ann' 1 2 3 4", "joined"},
		{"the lower row alone", twoRows, Options{HeaderRow: 2}, "rep plan won plan_2 won_2: 'Ann' 1 2 3 4", ""},
		{"three rows of names", merged("A1:A3 B1:E1 B2:C2 D2:E2", "Rep|FY", "|Q1||Q2", "|a|b|a|b", "Ann|1|2|3|4"), none, "rep fy_q1_a fy_q1_b fy_q2_a fy_q2_b: 'Ann' 1 2 3 4", ""},
		{"a title", merged("A1:C1", "Report", "a|b|c", "x|1|2"), none, "a b c: 'x' 1 2", "Report"},
		{"a wide name above text", merged("A1:B1", "Name||City", "Ann|Lee|Rome", "Bob|Roe|Oslo"), Options{HeaderRow: 1}, "name column_2 city: 'Ann' 'Lee' 'Rome' / 'Bob' 'Roe' 'Oslo'", ""},
		{"in the data", merged("A2:A3 B2:C2", "a|b|c", "x|open", "|y|z"), none, "a b c: 'x' 'open' NULL / 'x' 'y' 'z'", ""},
	})
}

func TestFormatsThatChangeAValue(t *testing.T) {
	// column takes values and their formats in turn.
	column := func(cells ...any) string {
		f := excelize.NewFile()
		must(t, f.SetCellValue("Sheet1", "A1", "a"))
		for i := 0; i < len(cells); i += 2 {
			place := placeName(1, i/2+2)
			style, err := f.NewStyle(&excelize.Style{CustomNumFmt: new(cells[i+1].(string))})
			must(t, err)
			must(t, f.SetCellValue("Sheet1", place, cells[i]))
			must(t, f.SetCellStyle("Sheet1", place, place, style))
		}
		content, err := f.WriteToBuffer()
		must(t, err)
		return content.String()
	}
	none := Options{}
	check(t, []fileCase{
		{"durations", column(1.5, "[h]:mm:ss", -0.125, "[mm]:ss", 90.0/86400, "mm:ss"), none, "a: 129600 / -10800 / 90", "seconds"},
		{"time of day", column(0.375, "h:mm AM/PM"), none, "a: '09:00:00'", ""},
		{"one currency", column(1, `[$€-407]0`, 2, `0\ "€"`, 3, `[$EUR] 0`, 4, `[$-409]0_$`), none, "a: 1 / 2 / 3 / 4", ""},
		{"two currencies", column(1, `"$"0`, 2, `0 "CHF"`), none, "a: '$ 1' / 'CHF 2'", "currenc"},
		{"error", bookOf(t, sheetOf("a", "900")+`<row><c t="e"><v>#DIV/0!</v></c></row>`), none, "a: 900 / NULL", "#DIV/0!"},
	})
}
