package compose

import (
	"slices"
	"strings"
	"sync"

	"github.com/sirupsen/logrus"
)

// loggerMu guards logrus's global logger, which is compose-go's only way to warn.
var loggerMu sync.Mutex //nolint:gochecknoglobals // It guards a library's global.

// captureWarnings returns what compose-go warns of during load, such as a variable that is not set.
func captureWarnings(load func()) []string {
	loggerMu.Lock()
	defer loggerMu.Unlock()
	logger, captured := logrus.StandardLogger(), &warnings{}
	defer logger.SetFormatter(logger.Formatter)
	logger.SetFormatter(captured)
	load()
	slices.Sort(captured.messages)
	return slices.Compact(captured.messages)
}

type warnings struct{ messages []string }

// Format keeps a message, and prints nothing.
func (w *warnings) Format(entry *logrus.Entry) ([]byte, error) {
	if !strings.Contains(entry.Message, "`version` is obsolete") {
		w.messages = append(w.messages, entry.Message)
	}
	return nil, nil
}
