package session

import (
	"bufio"
	"context"
	"os"
	"strings"

	"github.com/bunnysim/bunnysim/internal/display"
)

// Interactive reports whether there is a user to ask.
func Interactive() bool { return display.IsTerminal(os.Stdin) }

// Confirm asks a question in the terminal, and reports whether the answer is yes.
func (s Session) Confirm(ctx context.Context, format string, args ...any) (bool, error) {
	s.Progress.Ask(format+" [y/N]", args...)
	// A read of the terminal cannot be interrupted. It ends with the process.
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return false, ctx.Err()
	case word := <-answer:
		return word == "y" || word == "yes", nil
	}
}
