package draft

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	shortOptions = map[byte]string{
		'X': "request", 'H': "header", 'd': "data", 'G': "get", 'u': "user", 'b': "cookie", 'A': "user-agent", 'e': "referer", 'E': "cert", 'F': "form", 'T': "upload-file",
		'I': "head", 'K': "config", 'n': "netrc", 'x': "proxy", 'k': "insecure", 's': "silent", 'S': "show-error", 'L': "location", 'v': "verbose", 'i': "include", 'g': "globoff",
		'f': "fail", 'N': "no-buffer", 'O': "remote-name", 'q': "disable", '#': "progress-bar", '4': "ipv4", '6': "ipv6", 'o': "output", 'w': "write-out", 'm': "max-time",
		'D': "dump-header", 'c': "cookie-jar",
	}
	// These concern how curl connects and what it prints. A certificate is checked even with --insecure.
	ignoredSwitches = strings.Fields(`silent show-error location location-trusted verbose include show-headers globoff fail fail-with-body no-buffer remote-name disable progress-bar
		no-progress-meter ipv4 ipv6 compressed insecure basic http1.0 http1.1 http2 http3 tlsv1 tlsv1.2 tlsv1.3 path-as-is ssl-no-revoke retry-all-errors retry-connrefused no-keepalive`)
	ignoredValues = strings.Fields(`output write-out max-time dump-header cookie-jar connect-timeout retry retry-delay retry-max-time max-redirs limit-rate proto trace trace-ascii stderr`)

	errWrites      = errors.New("the command uploads a form or a file, and tapdeck never changes data; give the request that lists the records")
	refusedOptions = map[string]error{
		"form": errWrites, "form-string": errWrites, "upload-file": errWrites,
		"head":   errors.New("-I asks for no records; leave it out"),
		"config": errFile("its options"), "netrc": errFile("its password"), "netrc-file": errFile("its password"),
		"proxy": errors.New("the command names a proxy; leave that out, and set HTTPS_PROXY"),
	}
	optionName = regexp.MustCompile(`^[a-z][a-z\d.-]{0,24}$`)
	// A colon after the drive's letter starts a password.
	certPassword = regexp.MustCompile(`^..+:`)
)

// valueOptions are the options that take a value, by their long names.
var valueOptions = map[string]func(c *curlCall, text string) error{
	"url":            func(c *curlCall, text string) error { c.addresses = append(c.addresses, text); return nil },
	"request":        func(c *curlCall, text string) error { c.Method = strings.ToUpper(text); return nil },
	"user":           func(c *curlCall, text string) error { c.User = text; return nil },
	"user-agent":     func(c *curlCall, text string) error { c.agent = text; return nil },
	"cacert":         func(c *curlCall, text string) error { c.Certificates.CAFile = text; return nil },
	"key":            func(c *curlCall, text string) error { c.Certificates.ClientKey = text; return nil },
	"data-raw":       func(c *curlCall, text string) error { c.data = append(c.data, text); return nil },
	"data-urlencode": func(c *curlCall, text string) error { return addEncoded(&c.data, text) },
	"url-query":      func(c *curlCall, text string) error { return addEncoded(&c.query, text) },
	"referer":        func(c *curlCall, text string) error { return c.addHeader("Referer: " + text) },
	"oauth2-bearer":  func(c *curlCall, text string) error { return c.addHeader("Authorization: Bearer " + text) },
	"header":         (*curlCall).addHeader,
	"cookie":         (*curlCall).addCookie,
	"cert":           (*curlCall).setCert,
	"data":           (*curlCall).addData,
	"data-ascii":     (*curlCall).addData,
	"data-binary":    (*curlCall).addData,
	"json":           (*curlCall).addData,
}

func (c *curlCall) addHeader(text string) error {
	if strings.HasPrefix(text, "@") {
		return errFile("its headers")
	}
	c.Headers = append(c.Headers, text)
	return nil
}

func (c *curlCall) addCookie(text string) error {
	if text == "" {
		return nil
	} else if !strings.Contains(text, "=") && !onlyVariable.MatchString(text) {
		return errFile("its cookies")
	}
	c.cookies = append(c.cookies, text)
	return nil
}

func (c *curlCall) setCert(text string) error {
	if certPassword.MatchString(text) {
		return errors.New("--cert has a password, which tapdeck cannot use; give a PEM file whose key has none")
	}
	c.Certificates.ClientCert = text
	return nil
}

func (c *curlCall) readArguments(words []string) error {
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		// A word processor makes one long dash of one or two short ones.
		if name := strings.TrimLeft(word, "–—"); name != word {
			word = strings.Repeat("-", min(len(name), 2)) + name
		}
		var name, text string
		var joined bool
		switch {
		case word == "--":
			continue
		case len(word) < 2 || word[0] != '-':
			name, text, joined = "url", word, true
		case word[1] == '-':
			name, text, joined = strings.Cut(word[2:], "=")
		default:
			name, text, joined = shortOptions[word[1]], word[2:], len(word) > 2
			if name == "" {
				return errUnknownOption(fmt.Sprintf("%+.2q", word))
			} else if joined && !takesValue(name) {
				words = slices.Insert(words, 0, "-"+text)
			}
		}
		if takesValue(name) && !joined {
			if len(words) == 0 {
				return fmt.Errorf("the command ends before the value of --%s; copy all of it", name)
			}
			text, words = words[0], words[1:]
		}
		if err := c.apply(name, withVariables(text)); err != nil {
			return err
		}
	}
	return nil
}

func takesValue(name string) bool {
	return valueOptions[name] != nil || slices.Contains(ignoredValues, name)
}

func (c *curlCall) apply(name, text string) error {
	switch {
	case valueOptions[name] != nil:
		return valueOptions[name](c, text)
	case name == "get":
		c.dataInQuery = true
	case refusedOptions[name] != nil:
		return refusedOptions[name]
	case slices.Contains(ignoredSwitches, name), slices.Contains(ignoredValues, name):
	case optionName.MatchString(name):
		return errUnknownOption("--" + name)
	default:
		return errUnknownOption("that starts with --")
	}
	return nil
}

func errUnknownOption(name string) error {
	return fmt.Errorf("tapdeck cannot follow curl's option %s; leave it out if the call works without it", name)
}
