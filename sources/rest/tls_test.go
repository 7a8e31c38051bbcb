package rest_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tapdeck/internal/clock/clocktest"
	"tapdeck/sources"
	"tapdeck/sources/config"
	"tapdeck/sources/rest"
	"tapdeck/sources/singer"
	"tapdeck/sync/enginetest"
)

// writeCertificate writes NAME.pem and NAME.key, and the same in other forms, for an authority that is its own server and client.
func writeCertificate(t *testing.T, dir, name string) tls.Certificate {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(day), IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, IsCA: true, BasicConstraintsValid: true,
	}
	der, _ := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	keyDER, _ := x509.MarshalPKCS8PrivateKey(key)
	encode := func(kind string, data []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: data}))
	}
	certPEM, keyPEM := encode("CERTIFICATE", der), encode("PRIVATE KEY", keyDER)
	for ending, content := range map[string]string{".pem": certPEM, ".key": keyPEM, ".cer": string(der), ".both": keyPEM + certPEM, ".locked": encode("ENCRYPTED PRIVATE KEY", keyDER)} {
		if err := os.WriteFile(filepath.Join(dir, name+ending), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	pair, err := tls.X509KeyPair([]byte(certPEM), []byte(keyPEM))
	if err != nil {
		t.Fatal(err)
	}
	return pair
}

func TestCertificatesAreUsedOrNamed(t *testing.T) {
	for _, version := range []uint16{tls.VersionTLS12, tls.VersionTLS13} {
		t.Run(tls.VersionName(version), func(t *testing.T) {
			t.Parallel()
			h := enginetest.New(t, clocktest.New(now).SkipWaits(t, time.Hour), rest.Connector)
			own, clients := writeCertificate(t, filepath.Dir(h.Path), "own"), x509.NewCertPool()
			writeCertificate(t, filepath.Dir(h.Path), "other")
			clients.AddCert(own.Leaf)
			server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.WriteString(w, map[string]string{"/token": `{"access_token": "granted-over-tls"}`, "/a": `[{"id": 1}]`}[r.URL.Path])
			}))
			server.TLS = &tls.Config{Certificates: []tls.Certificate{own}, MaxVersion: version, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: clients}
			server.Config.ErrorLog = log.New(io.Discard, "", 0)
			server.StartTLS()
			defer server.Close()
			for _, c := range []struct{ keys, want string }{
				{"", "set the source's ca_file"},
				{"ca_file: other.pem", `"CN=own", to ca_file`},
				{"ca_file: own.pem", "requires a client certificate"},
				{"ca_file: own.pem, client_cert: other.pem, client_key: other.key", "does not accept the client certificate"},
				{"ca_file: own.pem, client_cert: own.pem, client_key: own.key", "<nil>"},
				{"ca_file: own.cer, client_cert: own.both", "<nil>"},
			} {
				h.Configure(fmt.Sprintf("sources: {api: {type: rest, endpoint: %q, resources: {a: {path: /a, key: [id]}},"+
					"auth: {type: oauth, token_url: '%[1]s/token', client_id: app, client_secret: over-tls}, %s}}", server.URL, c.keys))
				if got := fmt.Sprint(h.Sync()); !strings.Contains(got, c.want) || strings.Contains(got, "times in a row") {
					t.Errorf("with {%s}: got %s, want %s", c.keys, got, c.want)
				}
			}
			h.WantRows("api_a", []enginetest.Row{{"id": int64(1)}})
		})
	}
}

func TestCertificateFilesAreCheckedWithTheConfig(t *testing.T) {
	dir := t.TempDir()
	writeCertificate(t, dir, "own")
	writeCertificate(t, dir, "other")
	const api = "type: rest, endpoint: 'https://127.0.0.1', resources: {a: {path: /a, key: [id]}}, "
	for keys, want := range map[string]string{
		api + "ca_file: none.pem":                                       "ca_file: cannot read " + filepath.Join(dir, "none.pem"),
		api + "ca_file: own.key":                                        "holds no certificate",
		api + "client_key: own.key":                                     "client_cert: is required",
		api + "client_cert: own.pem":                                    "client_key: is required",
		api + "client_cert: own.pem, client_key: own.pem":               "holds no private key",
		api + "client_cert: own.pem, client_key: other.key":             "does not go with client_cert",
		api + "client_cert: own.pem, client_key: own.locked":            "client_key: the key is encrypted",
		api + "client_cert: own.pem, client_key: '-----BEGIN KEY 1234'": "client_key: should be the path",
		"type: singer, command: [tap], ca_file: own.pem":                "ca_file: cannot reach a tap",
	} {
		_, err := config.Parse([]byte("sources: {api: {"+keys+"}}"), dir, []sources.Connector{rest.Connector, singer.Connector})
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("with {%s}: got %v, want %s", keys, err, want)
		}
	}
}
