// Package secretname tells from the name of a parameter, header or setting whether its value is a secret.
//
// Whatever only hides a value asks Possible, which errs on the side of hiding and is free to grow. The other
// tests decide what is sent or stored, so a new word in one of them changes how existing files are read.
package secretname

import (
	"regexp"

	"tapdeck/internal/names"
)

const (
	// always are the words that name nothing but a secret.
	always = `secret|password|passwd|sig|signature|auth|jwt`
	// kinds make a key or a token a secret.
	kinds = `api|access|app|auth|private|secret`
)

var (
	sure     = regexp.MustCompile(`(^|_)(` + always + `|(` + kinds + `|subscription)_?key|\w*token|authorization|cookie)$`)
	likely   = regexp.MustCompile(`(^|_)(` + always + `|(` + kinds + `)?(key|token))$`)
	granting = regexp.MustCompile(`(^|_)((application|integration|license|consumer|developer|admin|master|service)_?key|(api|access|private)_?keys|tokens|secrets|pwd|pass|passphrase|credentials?|pat|bearer)$|(password|secret)$`)
	position = regexp.MustCompile(`(page|paging|pagination|next|cursor|continuation|sync|resume|start)_?token$`)
	ending   = regexp.MustCompile(`(key|token|secret|pass|pwd|credentials?|app_?id|client_?id|session(_?id)?|authorization)$`)
	anywhere = regexp.MustCompile(`(?i)secret|token|passw|pwd|key|credential|auth`)
	harmless = regexp.MustCompile(`(?i)^(accept(-\w+)?|content-type|user-agent|host|prefer|.*version)$`)
	assigned = regexp.MustCompile(`(?i)\b((?:client_id|client_secret|(?:access|refresh|id)_token)(?:=|"\s*:\s*"))[^&"\s]*`)
)

// Possible reports whether a value under this name is better hidden.
func Possible(name string) bool {
	return Credential(name) || Sure(name) || Likely(name) || ending.MatchString(names.SnakeCase(name))
}

// Credential is true of a name whose value lets somebody in, and so is no data.
func Credential(name string) bool {
	name = names.SnakeCase(name)
	return (sure.MatchString(name) || granting.MatchString(name)) && !position.MatchString(name)
}

// Likely is true of a name whose last word is a credential's, such as api_key and also project_key.
func Likely(name string) bool { return likely.MatchString(names.SnakeCase(name)) }

// Sure leaves out such as project_key, which may as well choose the records.
func Sure(name string) bool { return sure.MatchString(names.SnakeCase(name)) }

// Mentioned finds a credential's word anywhere in a name, as in aws_secret_name but also in author.
func Mentioned(name string) bool { return anywhere.MatchString(name) }

// HarmlessHeader is true of a header that never carries a secret. Any other may, whatever its name.
func HarmlessHeader(name string) bool { return harmless.MatchString(name) }

// Redact replaces the values of OAuth's credentials in a query or in JSON, however broken. A server
// hands these out, so they cannot all be known by value.
func Redact(text, with string) string { return assigned.ReplaceAllString(text, "${1}"+with) }
