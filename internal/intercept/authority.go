package intercept

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

const (
	maxLeaves = 512
	// leafLife is within the 398 days that the strictest clients allow.
	leafLife = 365 * 24 * time.Hour
	// backdate allows for a client whose clock is behind, as a virtual machine's often is.
	backdate = 24 * time.Hour
)

// Authority is a certificate authority that lives in a folder, which processes
// may share. It can vouch only for local names and the hosts that it is given, so that trusting
// it exposes no other site.
type Authority struct {
	dir string
	// domains and addresses are its name constraints.
	domains   []string
	addresses []net.IP

	mu     sync.Mutex
	root   *root
	leaves map[string]*tls.Certificate
}

// NewAuthority returns the authority in dir, which also vouches for these hosts.
// It touches no file until it is first needed.
func NewAuthority(dir string, hosts ...string) *Authority {
	a := &Authority{
		dir:       dir,
		domains:   []string{"localhost", "test", "example", "internal"},
		addresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		leaves:    map[string]*tls.Certificate{},
	}
	for _, host := range hosts {
		name := hostName(host)
		switch ip := net.ParseIP(name); {
		case ip != nil && !ip.IsUnspecified() && !slices.ContainsFunc(a.addresses, ip.Equal):
			a.addresses = append(a.addresses, ip)
		case ip == nil && isDNSName(name) && !within(name, a.domains...):
			a.domains = append(a.domains, name)
		}
	}
	return a
}

// Path is where the certificate lies, once it has been needed.
func (a *Authority) Path() string { return filepath.Join(a.dir, certificateFile) }

// PEM returns the certificate that clients must trust.
func (a *Authority) PEM() ([]byte, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.open(); err != nil {
		return nil, err
	}
	return certificatePEM(a.root.certificate.Raw), nil
}

// TLSConfig is that of an HTTP server which has a certificate for each name that it is called by.
func (a *Authority) TLSConfig() *tls.Config {
	return &tls.Config{
		NextProtos: []string{"h2", "http/1.1"},
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			return a.leaf(hostName(hello.ServerName))
		},
	}
}

// leaf has one certificate, of localhost and our addresses, for a caller who names
// no host, or one that is not ours to vouch for: without verifying, that one can still connect.
func (a *Authority) leaf(name string) (*tls.Certificate, error) {
	if !isDNSName(name) || !within(name, a.domains...) {
		name = ""
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if leaf := a.leaves[name]; leaf != nil && time.Until(leaf.Leaf.NotAfter) > backdate {
		return leaf, nil
	}
	if err := a.open(); err != nil {
		return nil, err
	}
	leaf, err := a.issue(name)
	if err != nil {
		return nil, fmt.Errorf("issue a certificate for %q: %w", name, err)
	}
	if len(a.leaves) >= maxLeaves {
		clear(a.leaves) // Another takes well under a handshake's time.
	}
	a.leaves[name] = leaf
	return leaf, nil
}

func (a *Authority) issue(name string) (*tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		DNSNames:              []string{name},
		NotBefore:             time.Now().Add(-backdate),
		NotAfter:              time.Now().Add(leafLife),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}
	// Clients go by the names above, but some fail on an empty subject.
	template.Subject.CommonName = "bunnysim server"
	if name == "" {
		template.DNSNames, template.IPAddresses = []string{"localhost"}, a.addresses
	}
	der, err := x509.CreateCertificate(rand.Reader, template, a.root.certificate, key.Public(), a.root.key)
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(der)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}, err
}

func certificatePEM(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}
