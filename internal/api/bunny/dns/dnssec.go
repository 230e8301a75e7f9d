package dns

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/bunnysim/bunnysim/internal/api/bunny/core"
)

// The numbers of a key-signing key for ECDSA P-256 with SHA-256.
const (
	keyFlags     = 257
	keyProtocol  = 3
	keyAlgorithm = 13
)

// delegation is what a registrar needs to know of a zone's key.
type delegation struct {
	Enabled      bool
	DsRecord     string
	Digest       string
	DigestType   string
	Algorithm    int
	PublicKey    string
	KeyTag       uint16
	Flags        int
	DsConfigured bool
}

func setDNSSEC(enabled bool) func(core.Call) (delegation, error) {
	return func(c core.Call) (delegation, error) {
		z, err := edit(c, func(z *zone) error {
			z.DNSSEC = enabled
			return nil
		})
		return z.delegation(), err
	}
}

// delegation describes a stand-in key that signs nothing. It follows from the
// zone, because the Terraform provider enables DNSSEC anew with every read.
func (z zone) delegation() delegation {
	if !z.DNSSEC {
		return delegation{}
	}
	domain := strings.ToLower(z.Domain)
	publicKey := sha512.Sum512(fmt.Appendf(nil, "%d %s", z.ID, domain))
	key := append(binary.BigEndian.AppendUint16(nil, keyFlags), keyProtocol, keyAlgorithm)
	key = append(key, publicKey[:]...)

	var owner []byte
	for label := range strings.SplitSeq(domain+".", ".") {
		owner = append(append(owner, byte(len(label))), label...)
	}
	digest, tag := fmt.Sprintf("%X", sha256.Sum256(append(owner, key...))), keyTag(key)
	return delegation{
		Enabled:    true,
		DsRecord:   fmt.Sprintf("%s. 3600 IN DS %d %d 2 %s", domain, tag, keyAlgorithm, digest),
		Digest:     digest,
		DigestType: "SHA256 (2)",
		Algorithm:  keyAlgorithm,
		PublicKey:  base64.StdEncoding.EncodeToString(publicKey[:]),
		KeyTag:     tag,
		Flags:      keyFlags,
	}
}

// keyTag is the checksum of RFC 4034, appendix B.
func keyTag(key []byte) uint16 {
	var sum uint32
	for i := 0; i < len(key); i += 2 {
		sum += uint32(binary.BigEndian.Uint16(key[i:]))
	}
	return uint16(sum + sum>>16)
}
