package export

import (
	"encoding/json"
	"fmt"

	"github.com/zeebo/xxh3"
)

// proof says that a table with certain bytes gave certain files. It is in the footer of each file that a run writes.
// While the table and the files are as any one proof has them, the table need not be read.
type proof struct {
	Hash string `json:"hash"`
	// Warnings are repeated by a run that does not read the table.
	Warnings []string `json:"warnings,omitempty"`
}

// proofHash takes the digests of all of a table's files, by place.
func proofHash(source string, digests map[string]string) string {
	return fmt.Sprintf("%x", xxh3.HashString128(fmt.Sprintf("%d %q %q", parquetLayout, source, digests)).Bytes())
}

func (p proof) label(file *parquetFile) {
	if text, err := json.Marshal(p); err == nil && p.Hash != "" {
		file.label(proofKey, string(text))
	}
}

// provenBy finds the proof that a table's files are those of the source, which is "" if it is unknown.
func provenBy(source string, files map[string]footer) (proof, bool) {
	digests := map[string]string{}
	for place, f := range files {
		digests[place] = f.digest
	}
	hash := proofHash(source, digests)
	for _, f := range files {
		var p proof
		if source != "" && json.Unmarshal([]byte(f.proof), &p) == nil && p.Hash == hash {
			return p, true
		}
	}
	return proof{}, false
}
