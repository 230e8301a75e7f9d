package azure

import (
	"cmp"
	"crypto/sha1"
	"encoding/base64"
	"encoding/pem"
	"fmt"
)

// certificateKind is for an environment's certificates, and its managedCertificates.
func certificateKind(word string) kind {
	return kind{
		Type: environmentType + "/" + word, NoJournal: true, Write: writeCertificate,
		Consequence: "apps answer under their own host names, with certificates of the local CA",
	}
}

// writeCertificate keeps of the file, which holds the private key, only a thumbprint.
func writeCertificate(w *write) error {
	sent := w.Properties.text("value")
	w.Properties.remove("value")
	if known := w.before.Properties.text("thumbprint"); sent == "" && known != "" {
		w.Properties.set("thumbprint", known)
		return nil
	}
	w.Properties.set("thumbprint", thumbprint(cmp.Or(sent, w.ID)))
	return nil
}

// thumbprint is the SHA-1 of the first certificate in a PEM file. Of a PFX file it is that of the whole text.
func thumbprint(encoded string) string {
	file, _ := base64.StdEncoding.DecodeString(encoded) // what is not base64 holds no PEM block
	for block, rest := pem.Decode(file); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			return fmt.Sprintf("%X", sha1.Sum(block.Bytes))
		}
	}
	return fmt.Sprintf("%X", sha1.Sum([]byte(encoded)))
}
