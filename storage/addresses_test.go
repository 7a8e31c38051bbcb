package storage

import (
	"runtime"
	"strings"
	"testing"

	"tapdeck/sources"
)

func listOf(emails ...string) *Forgotten {
	who := person{}
	for _, email := range emails {
		who.add("", sources.Email, email)
	}
	return who.list()
}

func TestAnAddressIsFoundInAnyText(t *testing.T) {
	list := listOf("ann@example.com", "nancy@example.com", "a_b+c@example.com")
	// What stands between ‹ and › must go, and nothing else.
	for _, marked := range []string{
		"連絡先は‹ann@example.com›です", "请联系‹ann@example.com›。", "메일 ‹ann@example.com›으로", "ユーザー‹ann@example.com›.です", "✉️‹ann@example.com›",
		`{"s":"\ud83d\udce7‹ann@example.com›"}`, `{"p":"{\"t\":\"Hi\\n‹ann\\u0040example.com›\"}"}`, `{"s":"\u306f‹ann@example.com›\u3067"}`,
		"?next=%2Fp%3Fe%3D‹ann%2540example.com›%26x", "?q=to+‹ann%40example%2Ecom›", "?e=‹a_b%2Bc%40example.com›", "/users/‹ann@example.com›/x", `"https:\/\/x.io\/‹ann@example.com›"`,
		"?a=1&‹ann@example.com›", "email=‹ann@example.com›", "bo@example.com/‹ann@example.com›", "‹ann@example.com›,‹ann@example.com›",
		`CORP\‹ann@example.com›`, `CORP\‹nancy@example.com›`, `"CORP\\‹nancy@example.com›"`, "&lt;‹ann&#64;example.com›&gt;", "&nbsp;‹ann&commat;example.com›",
		"_‹ann@example.com›_", "__‹ann@example.com›__", "**‹ann@example.com›**", "[‹ann@example.com›](mailto:‹ann@example.com›)", `‹a\_b\+c\@example\.com›`,
		"wait...‹ann@example.com›...and", "-‹ann@example.com›-only", strings.Repeat("x@y;", 1500) + "‹ann@example.com›" + strings.Repeat(";x@y", 1500),
		"jo&ann@example.com", "jo/ann@example.com", "jo_ann@example.com", "jo+ann@example.com", "_ann@example.com", "joann@example.com", "éann@example.com",
		"jo&amp;ann@example.com", `"jo\u0026ann@example.com"`, "?e=jo%26ann%40example.com", "/u/jo%2Fann%40example.com", `jo\_ann@example.com`, "o&#39;ann@example.com",
		"ann@example.com.au", "ann@example.community", "ann@example.com-mail.org", `"hi\nancy@example.com"`, "%", `\`, "@", "%40%4", `\u0040\ud83d`,
	} {
		text, want := strings.NewReplacer("‹", "", "›", "").Replace(marked), ""
		for part := range strings.SplitSeq(marked, "›") {
			kept, _, goes := strings.Cut(part, "‹")
			want += kept
			if goes {
				want += redacted
			}
		}
		if got := list.withoutEmails(text); got != want {
			t.Errorf("%.200s became %.200s, want %.200s", text, got, want)
		}
	}
}

func TestSomebodysOwnAddressIsNeverCut(t *testing.T) {
	list := listOf("ann@example.com")
	for _, sign := range "!#$&'*+-/=?^_`{|}~." {
		email := "jo" + string(sign) + "ann@example.com"
		if got := list.withoutEmailsIn(sources.Email, email); got != email {
			t.Errorf("%s became %s", email, got)
		}
	}
}

func TestALongTextIsSearchedWithoutACopy(t *testing.T) {
	list, text := listOf("ann@example.com"), strings.Repeat("word", 1<<20)+"@example.com"
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	list.withoutEmails(text)
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > uint64(len(text)) {
		t.Errorf("searching %d bytes took %d", len(text), used)
	}
}
