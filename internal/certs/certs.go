// Package certs reads the certificates that a source trusts and presents.
package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
)

// The keys of a source that name the files.
const (
	CAFile     = "ca_file"
	ClientCert = "client_cert"
	ClientKey  = "client_key"
)

// largestFile is many times a bundle of all public authorities.
const largestFile = 16 << 20

// Files are paths, each of which may be "". Without ClientKey, the key is in ClientCert.
type Files struct{ CAFile, ClientCert, ClientKey string }

// Set is what the files hold. The zero Set trusts the system's authorities and presents nothing.
type Set struct {
	Files
	// Roots are the system's authorities and those of CAFile, or nil without that.
	Roots  *x509.CertPool
	Client *tls.Certificate
}

// Error is what is wrong with the file under one key.
type Error struct{ Key, Why string }

func (e *Error) Error() string { return e.Key + ": " + e.Why }

// Load reads the files. Any error is an *Error.
func (f Files) Load() (s Set, err error) {
	s.Files = f
	if f.CAFile != "" {
		s.Roots, err = loadRoots(f.CAFile)
	}
	if err == nil && (f.ClientCert != "" || f.ClientKey != "") {
		s.Client, err = loadClient(f.ClientCert, f.ClientKey)
	}
	return s, err
}

func loadRoots(path string) (*x509.CertPool, error) {
	data, err := readCertificates(CAFile, path)
	if err != nil {
		return nil, err
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	if !roots.AppendCertsFromPEM(data) {
		return nil, &Error{CAFile, path + " holds no certificate that can be read; get the file again"}
	}
	return roots, nil
}

func loadClient(certPath, keyPath string) (*tls.Certificate, error) {
	if certPath == "" {
		return nil, &Error{ClientCert, "is required with client_key"}
	}
	chain, err := readCertificates(ClientCert, certPath)
	if err != nil {
		return nil, err
	}
	key, keyName := chain, ClientCert
	if keyPath == "" {
		keyPath = certPath
	} else if key, err = read(ClientKey, keyPath); err != nil {
		return nil, err
	} else {
		keyName = ClientKey
	}
	switch hasKey := bytes.Contains(key, []byte("PRIVATE KEY-----")); {
	case !hasKey && keyName == ClientCert:
		return nil, &Error{ClientKey, "is required, since client_cert holds no private key"}
	case !hasKey:
		return nil, &Error{ClientKey, keyPath + " holds no private key in PEM form; name the file that has BEGIN PRIVATE KEY"}
	case bytes.Contains(key, []byte("BEGIN ENCRYPTED ")) || bytes.Contains(key, []byte("4,ENCRYPTED")):
		return nil, &Error{keyName, fmt.Sprintf("the key is encrypted with a passphrase; set client_key to a copy made by `openssl pkey -in %s -out plain.key`", keyPath)}
	}
	pair, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, &Error{ClientKey, fmt.Sprintf("%s does not go with client_cert (%s); name the key that the certificate was issued for", keyPath, strings.TrimPrefix(err.Error(), "tls: "))}
	}
	return &pair, nil
}

// readCertificates returns PEM, also for the binary form that Windows exports.
func readCertificates(key, path string) ([]byte, error) {
	data, err := read(key, path)
	if err != nil || bytes.Contains(data, []byte("-----BEGIN CERTIFICATE-----")) {
		return data, err
	}
	if _, err := x509.ParseCertificate(data); err == nil {
		return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: data}), nil
	}
	return nil, &Error{key, path + " holds no certificate in PEM form; name the file that has BEGIN CERTIFICATE, or convert a .p12 or .pfx with `openssl pkcs12 -in FILE -nodes -out cert.pem`"}
}

func read(key, path string) (data []byte, err error) {
	if strings.Contains(path, "-----BEGIN") { // The error would quote a private key.
		return nil, &Error{key, "should be the path of a file, not what the file holds"}
	}
	file, err := os.Open(path)
	if err == nil {
		defer func() { _ = file.Close() }()
		data, err = io.ReadAll(io.LimitReader(file, largestFile))
	}
	if failure, failed := errors.AsType[*fs.PathError](err); failed {
		return nil, &Error{key, fmt.Sprintf("cannot read %s (%v); check the path and who may read the file", path, failure.Err)}
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}
