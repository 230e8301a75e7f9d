package run

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"github.com/bunnysim/bunnysim/internal/telemetry"
)

// maxRemembered bounds the warnings that are kept to tell repeats by.
const maxRemembered = 10_000

// warnings keeps a log's routine out of the command's output, and prints each
// warning once, however often and for however many pods it comes.
type warnings struct {
	slog.Handler
	printed *printed
}

type printed struct {
	mu   sync.Mutex
	keys map[string]bool
}

func onlyWarnings(to slog.Handler) slog.Handler {
	return warnings{to, &printed{keys: map[string]bool{}}}
}

func (warnings) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }

func (w warnings) Handle(ctx context.Context, record slog.Record) error {
	key := record.Message
	record.Attrs(func(attr slog.Attr) bool {
		if !slices.Contains([]string{telemetry.KeyRegion, telemetry.KeyPod, "count", "duration"}, attr.Key) {
			key += " " + attr.String()
		}
		return true
	})
	if !w.printed.first(key) {
		return nil
	}
	return w.Handler.Handle(ctx, record)
}

func (p *printed) first(key string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	repeat := p.keys[key]
	if len(p.keys) < maxRemembered {
		p.keys[key] = true
	}
	return !repeat
}

func (w warnings) WithAttrs(attrs []slog.Attr) slog.Handler {
	return warnings{w.Handler.WithAttrs(attrs), w.printed}
}

func (w warnings) WithGroup(name string) slog.Handler {
	return warnings{w.Handler.WithGroup(name), w.printed}
}
