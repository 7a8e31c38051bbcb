package singer

import (
	"strings"
	"testing"
)

func TestATapHasOneNameHoweverItIsLaunched(t *testing.T) {
	for command, want := range map[string]string{
		"/opt/venv/bin/tap-github,--token,hush":                    "tap-github",
		"python3.12,-u,-W,ignore,-m,tap_github":                    "tap-github",
		"python,taps/tap_jira.py,other.py":                         "tap-jira",
		"python3,-c,key = 'hush'":                                  "python",
		"env,-u,HOME,KEY=hush,EMPTY=,uv,run,--with,six,tap-github": "tap-github",
		"uvx,--token,hush,tap-github==2.1":                         "tap-github",
		"poetry,-C,taps,run,python,-m,tap_github":                  "tap-github",
		"meltano,--environment,prod,invoke,tap-github":             "tap-github",
		"docker,run,--rm,-i,-e,KEY,-v,a:/b,r.io:5/x/tap-github:v2": "tap-github",
		"npx,-y,@acme/tap-github@3":                                "tap-github",
		"timeout,1h,node,--require,./hook.js,tap-github.mjs":       "tap-github",
		`bash,-ec,cd x && KEY='a b' exec "bin/tap-github" "$@";`:   "tap-github",
		"sh,tap.sh,-c,other":                                       "tap",
		"sh,-c,":                                                   "sh",
		"tap-s3":                                                   "tap-s3",
	} {
		if got := programName(strings.Split(command, ",")); got != want {
			t.Errorf("%s is named %q, want %q", command, got, want)
		}
	}
}
