package singer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"tapdeck/internal/problem"
	"tapdeck/sources/jsonrow"
)

const incremental, fullTable = "INCREMENTAL", "FULL_TABLE"

var methods = []string{incremental, fullTable, "LOG_BASED"}

func (e *Entry) forcedMethod() string {
	if explained, isObject := e.note()["forced-replication-method"].(map[string]any); isObject {
		method, _ := explained["replication-method"].(string)
		return method
	}
	return cmp.Or(e.noteTexts("forced-replication-method")...)
}

func (e *Entry) givenMethod() string {
	return cmp.Or(cmp.Or(e.noteTexts("replication-method")...), e.forcedMethod(), cmp.Or(texts(e.members["replication_method"])...))
}

func (e *Entry) replicationKey() string {
	return cmp.Or(cmp.Or(e.noteTexts("replication-key")...), cmp.Or(texts(e.members["replication_key"])...), cmp.Or(e.noteTexts("valid-replication-keys")...))
}

func (e *Entry) isFullTable() bool { return strings.EqualFold(e.givenMethod(), fullTable) }

// cursor is the field that the stream resumes from, if any.
func (e *Entry) cursor() string {
	if e.isFullTable() {
		return ""
	}
	return e.replicationKey()
}

// setReplication writes both places: the Meltano SDK reads the entry's member, and database taps the metadata.
func (e *Entry) setReplication(what, value string) {
	e.annotate("replication-"+what, value)
	e.members["replication_"+what], _ = json.Marshal(value)
}

// chooseReplication applies the config, and returns what it set. The method for all streams yields where it cannot apply.
func (e *Entry) chooseReplication(method, forAll, key string) (string, error) {
	if key != "" {
		spelled, err := e.findFields("replication_key", key)
		if err != nil {
			return "", err
		}
		key, method = spelled[0], cmp.Or(method, incremental)
		e.setReplication("key", key)
	}
	forced := e.forcedMethod()
	lacksKey := cmp.Or(method, forAll) == incremental && e.replicationKey() == "" && !strings.EqualFold(e.givenMethod(), incremental)
	switch {
	case method == "" && (forAll == "" || forced != "" || lacksKey):
		return "", nil
	case forced != "" && !strings.EqualFold(forced, method):
		return "", &problem.Problem{What: fmt.Sprintf("the tap reads %.60q only as %.40s", e.Name(), forced), Next: "remove the stream from replication_method and replication_key"}
	case lacksKey:
		return "", &problem.Problem{What: fmt.Sprintf("the tap offers no key to read %.60q incrementally by", e.Name()), Next: "name a field in replication_key"}
	}
	method = cmp.Or(method, forAll)
	e.setReplication("method", method)
	return strings.TrimSpace(method + " " + key), nil
}

// completeReplication fills in only the metadata, where the taps that need a method look. The others go on as they would.
func (e *Entry) completeReplication() {
	method, key := e.givenMethod(), e.replicationKey()
	if method == "" && key != "" {
		method = incremental
	}
	e.annotate("replication-method", cmp.Or(method, fullTable))
	if key != "" && strings.EqualFold(method, incremental) {
		e.annotate("replication-key", key)
	}
}

// defaultMethod is the one that the tap's own config names, if any, which one in the catalog would override.
func (t tap) defaultMethod() string {
	method, _ := jsonrow.Text(t.readConfig(), "default_replication_method")
	return method
}
