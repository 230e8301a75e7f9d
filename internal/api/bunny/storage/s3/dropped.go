package s3

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// maxRemembered bounds the warnings that are kept to tell repeats by.
const maxRemembered = 1000

// warnOfDroppedHeaders logs what an upload asks for and the platform does not keep, once for each zone and set of headers.
// It is not refused, since rclone, which the platform supports, sends some by default.
func (c *call) warnOfDroppedHeaders() {
	prefixes := []string{
		"Cache-Control", "Content-Disposition", "Content-Language", "Expires", "If-Match", "If-None-Match", "X-Amz-Acl", "X-Amz-Grant-",
		"X-Amz-Meta-", "X-Amz-Object-Lock-", "X-Amz-Server-Side-Encryption", "X-Amz-Storage-Class", "X-Amz-Tagging",
	}
	var dropped []string
	for name := range c.r.Header {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			dropped = append(dropped, name)
		}
	}
	if encoding := c.r.Header.Get("Content-Encoding"); encoding != "" && encoding != "aws-chunked" {
		dropped = append(dropped, "Content-Encoding")
	}
	if slices.Sort(dropped); len(dropped) > 0 && c.warned.first(fmt.Sprint(c.Account, c.Name, dropped)) {
		c.Warn("accepted", "method", c.r.Method, "path", c.r.URL.Path, "reason", "Bunny Storage ignores these headers of an upload: "+strings.Join(dropped, ", "))
	}
}

// warnings remembers those that were logged.
type warnings struct {
	mu     sync.Mutex
	logged map[string]bool
}

func (w *warnings) first(key string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.logged[key] {
		return false
	}
	if w.logged == nil || len(w.logged) == maxRemembered {
		w.logged = map[string]bool{}
	}
	w.logged[key] = true
	return true
}
