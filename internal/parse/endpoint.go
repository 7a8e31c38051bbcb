package parse

import (
	"errors"
	"net"
	"net/url"
	"strings"
)

// Endpoint reads an API's address, less any of the paths that are often pasted with it.
func Endpoint(text string, pastedPaths ...string) (*url.URL, error) {
	// The text is never quoted: a pasted URL may carry a secret.
	u, err := url.Parse(WithScheme(text))
	switch {
	case err != nil || u.Hostname() == "" || (u.Scheme != "https" && u.Scheme != "http"):
		return nil, errors.New("is not an address such as https://HOST")
	case u.User != nil || u.RawQuery != "":
		return nil, errors.New("must not hold credentials or a query")
	case u.Scheme == "http" && !strings.EqualFold(u.Hostname(), "localhost") && !net.ParseIP(u.Hostname()).IsLoopback():
		return nil, errors.New("must use https; plain http is for loopback only")
	}
	path := strings.TrimRight(u.Path, "/")
	for _, pasted := range pastedPaths {
		if strings.HasSuffix(strings.ToLower(path), pasted) {
			path = strings.TrimRight(path[:len(path)-len(pasted)], "/")
		}
	}
	return &url.URL{Scheme: u.Scheme, Host: strings.ToLower(u.Host), Path: path}, nil
}

// WithScheme takes an address that names no scheme for https.
func WithScheme(address string) string {
	if strings.Contains(address, "://") {
		return address
	}
	return "https://" + address
}

// Origin is an address's scheme and host, spelt so that two can be compared.
func Origin(u *url.URL) string {
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), map[string]string{"http": ":80", "https": ":443"}[u.Scheme])
}
