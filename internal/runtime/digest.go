package runtime

import "strings"

// DigestIn returns the image's digest in a repository, or its ID if it was never there.
func (info ImageInfo) DigestIn(repository string) string {
	for _, reference := range info.Digests {
		if digest, ok := strings.CutPrefix(reference, repository+"@"); ok {
			return digest
		}
	}
	return info.ID
}
