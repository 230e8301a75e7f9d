package edge

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/bunnysim/bunnysim/internal/workload"
)

// Connection is what is known of the connection that a request came on.
type Connection struct {
	// ID is a number, as text.
	ID string
	// JA4 is the fingerprint of the visitor's TLS client. It is empty without TLS.
	JA4 string
}

type connectionKey struct{}

// ConnContext is for the field of that name of an http.Server. It makes ConnectionOf work.
func ConnContext(ctx context.Context, conn net.Conn) context.Context {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	info := &Connection{}
	if own, ok := conn.(*visitorConn); ok {
		info = &own.info
	}
	info.ID = strconv.FormatUint(uint64(rand.Uint32()), 10)
	return context.WithValue(ctx, connectionKey{}, info)
}

// ConnectionOf returns a request's connection. One that the server made itself has the ID 0.
func ConnectionOf(r *http.Request) Connection {
	if info, ok := r.Context().Value(connectionKey{}).(*Connection); ok {
		return *info
	}
	return Connection{ID: "0"}
}

// withHello returns a configuration that notes each client's fingerprint on its connection.
func withHello(config *tls.Config) *tls.Config {
	config = config.Clone()
	config.GetConfigForClient = func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
		if conn, ok := hello.Conn.(*visitorConn); ok {
			conn.info.JA4 = ja4(hello)
		}
		return nil, nil
	}
	return config
}

// ja4 sums up a client's hello: what it offers in short, and then hashes of its ciphers and its extensions.
func ja4(hello *tls.ClientHelloInfo) string {
	const serverNameExtension, alpnExtension = "0000", "0010"
	ciphers, extensions := hexValues(hello.CipherSuites), hexValues(hello.Extensions)
	version, named, protocol := "00", "i", "00"
	if versions := hexValues(hello.SupportedVersions); len(versions) > 0 {
		version = cmp.Or(map[string]string{"0301": "10", "0302": "11", "0303": "12", "0304": "13"}[slices.Max(versions)], version)
	}
	if hello.ServerName != "" {
		named = "d"
	}
	if len(hello.SupportedProtos) > 0 {
		if first := hello.SupportedProtos[0]; first != "" && strings.Trim(first[:1]+first[len(first)-1:], workload.Alphanumeric) == "" {
			protocol = first[:1] + first[len(first)-1:]
		}
	}
	summary := fmt.Sprintf("t%s%s%02d%02d%s", version, named, min(len(ciphers), 99), min(len(extensions), 99), protocol)

	slices.Sort(ciphers)
	slices.Sort(extensions)
	extensions = slices.DeleteFunc(extensions, func(id string) bool { return id == serverNameExtension || id == alpnExtension })
	offered := strings.TrimSuffix(strings.Join(extensions, ",")+"_"+strings.Join(hexValues(hello.SignatureSchemes), ","), "_")
	cipherSum, extensionSum := sha256.Sum256([]byte(strings.Join(ciphers, ","))), sha256.Sum256([]byte(offered))
	return fmt.Sprintf("%s_%x_%x", summary, cipherSum[:6], extensionSum[:6])
}

// hexValues leaves out the random values (GREASE) that clients add to keep servers tolerant.
func hexValues[T ~uint16](values []T) (all []string) {
	for _, value := range values {
		if value&0x0f0f != 0x0a0a || value>>8 != value&0xff {
			all = append(all, fmt.Sprintf("%04x", uint16(value)))
		}
	}
	return all
}
