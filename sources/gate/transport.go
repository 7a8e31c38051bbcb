package gate

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"tapdeck/internal/certs"
	"tapdeck/internal/problem"
	"tapdeck/internal/secret"
	"tapdeck/sources"
)

// pingAfter is the longest silence on a connection before it is tested, and the longest wait for the answer.
const pingAfter = 15 * time.Second

// transport makes a source's connections, and explains the failures that no retry fixes.
type transport struct {
	*http.Transport
	certs certs.Set
	// asked means that a server has asked for a client certificate. Under TLS 1.2 its refusal does not say so.
	asked atomic.Bool
	// accepted means that a call has been answered since then.
	accepted atomic.Bool
}

func newTransport(settings sources.Settings) *transport {
	t := &transport{Transport: http.DefaultTransport.(*http.Transport).Clone(), certs: settings.TLS}
	// The user may raise the concurrency during a run.
	t.MaxIdleConnsPerHost = sources.MaxConcurrency
	// All calls share one HTTP/2 connection, so a retry on one that died in silence would hang as well.
	t.HTTP2 = &http.HTTP2Config{SendPingTimeout: min(settings.RequestTimeout/4, pingAfter), PingTimeout: min(settings.RequestTimeout/2, pingAfter)}
	t.OnProxyConnectResponse = proxyRefusal
	t.TLSClientConfig = &tls.Config{
		RootCAs: t.certs.Roots,
		// IIS asks for the certificate in a second handshake.
		Renegotiation: tls.RenegotiateOnceAsClient,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			t.asked.Store(true)
			return cmp.Or(t.certs.Client, &tls.Certificate{}), nil
		},
	}
	return t
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.Transport.RoundTrip(request)
	if err == nil && t.asked.Load() {
		t.accepted.Store(true)
	}
	return response, err
}

func proxyRefusal(_ context.Context, proxy *url.URL, connect *http.Request, answer *http.Response) error {
	what := fmt.Sprintf("the proxy %s answered HTTP %d for %s", proxy.Host, answer.StatusCode, connect.Host)
	switch answer.StatusCode {
	case http.StatusOK:
		return nil
	case http.StatusProxyAuthRequired:
		return &problem.Problem{What: what, Next: "set HTTPS_PROXY to http://USER:PASSWORD@HOST:PORT, with a user that it accepts"}
	case http.StatusForbidden:
		return &problem.Problem{What: what, Next: "have the proxy of HTTPS_PROXY allow that host, or name the host in NO_PROXY"}
	default:
		return errors.New(what + " (see HTTPS_PROXY)")
	}
}

// certificateAlert is what servers of TLS 1.2 and 1.3 say of a client certificate that is missing or not theirs.
var certificateAlert = regexp.MustCompile(`certificate|handshake failure|access denied|decrypt`)

// lasting returns nil for a failure to connect that may pass.
func (t *transport) lasting(host string, err error) error {
	if refusal, ok := errors.AsType[*problem.Problem](err); ok {
		return refusal
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return t.untrusted(host, failure)
	}
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" && t.asked.Load() && certificateAlert.MatchString(alert.Err.Error()) {
		return t.unaccepted(host, alert.Err.Error())
	}
	return nil
}

// hint names the settings that may be behind a failure to connect.
func (t *transport) hint(err error) string {
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "proxyconnect" {
		return " through the proxy of HTTPS_PROXY or HTTP_PROXY"
	} else if t.asked.Load() && !t.accepted.Load() { // A server may hang up before its refusal is read.
		return ", which asks for a client certificate (client_cert and client_key)"
	}
	return ""
}

func (t *transport) untrusted(host string, failure *tls.CertificateVerificationError) error {
	p := &problem.Problem{What: fmt.Sprintf("the certificate of %s is not trusted (%.200s)", host, secret.Scrub(strings.TrimPrefix(failure.Err.Error(), "x509: ")))}
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](failure.Err)
	switch _, otherName := errors.AsType[x509.HostnameError](failure.Err); {
	case otherName:
		p.Next = "write the address with a name that the certificate has; ca_file does not change that"
	case isInvalid && invalid.Reason == x509.Expired:
		p.Next = "check this machine's clock, or have the server's certificate or that in ca_file renewed"
	case t.certs.CAFile != "":
		p.Next = fmt.Sprintf("add the certificate of its issuer, %.100q, to ca_file (%s)", failure.UnverifiedCertificates[0].Issuer, t.certs.CAFile)
	default:
		p.Next = fmt.Sprintf("if its issuer, %.100q, is your company or its proxy, set the source's ca_file to that authority's certificate", failure.UnverifiedCertificates[0].Issuer)
	}
	return p
}

func (t *transport) unaccepted(host, says string) error {
	if t.certs.Client == nil {
		return &problem.Problem{What: fmt.Sprintf("%s requires a client certificate (%s)", host, says), Next: "set the source's client_cert and client_key to the files that its admin gives you"}
	}
	leaf := t.certs.Client.Leaf
	return &problem.Problem{
		What: fmt.Sprintf("%s does not accept the client certificate (%s), which %.100q issued and which is valid until %s", host, says, leaf.Issuer, leaf.NotAfter.Format(time.DateOnly)),
		Next: "set client_cert and client_key to files that its admin gives you",
	}
}

// certificatePage is how nginx refuses, which it does only after the handshake.
var certificatePage = regexp.MustCompile(`No required SSL certificate was sent|The SSL certificate error`)

// refusedInReply returns nil unless a failed reply is about the client certificate.
func (t *transport) refusedInReply(reply *Reply) error {
	if says := certificatePage.FindString(reply.Excerpt()); says != "" && t.asked.Load() {
		return t.unaccepted(reply.Request.URL.Host, says)
	}
	return nil
}
