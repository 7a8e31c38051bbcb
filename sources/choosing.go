package sources

import (
	"regexp"

	"tapdeck/internal/names"
	"tapdeck/internal/secretname"
)

// fetchSetting names credentials, and how requests are made. It is part of the file format, since it goes into a SelectionHash.
var fetchSetting = regexp.MustCompile(`(^|_)(user_agent|accept_encoding|timeout(_[a-z]+)?|retries|log_level|pass|pwd|passphrase|credentials?|access_key_id)$`)

// MayChooseRows is false of a setting, parameter or header whose name shows that it changes only how rows are fetched.
func MayChooseRows(name string) bool {
	return !secretname.Sure(name) && !fetchSetting.MatchString(names.SnakeCase(name))
}
