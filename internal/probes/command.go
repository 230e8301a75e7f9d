package probes

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"unicode"
)

// maxOutput is how much of a command's output or an answer's body a cause quotes.
const maxOutput = 200

func checkCommand(ctx context.Context, a *attempt, target Target, args []string) error {
	asked := fmt.Sprintf("the command %q", strings.Join(args, " "))
	output := &excerpt{}
	code, err := target.Exec(ctx, args, output)
	switch said := output.String(); {
	case err != nil:
		a.note(err)
		return a.unanswered(ctx, asked, err)
	case code == 0:
		return nil
	case said == "":
		return fmt.Errorf("%s exited with code %d", asked, code)
	default:
		return fmt.Errorf("%s exited with code %d: %s", asked, code, said)
	}
}

// excerpt keeps the beginning of what is written to it, as one printable line.
type excerpt struct {
	mu   sync.Mutex
	kept []byte
}

func (e *excerpt) Write(p []byte) (int, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.kept = append(e.kept, p[:min(len(p), maxOutput-len(e.kept))]...)
	return len(p), nil
}

func (e *excerpt) String() string {
	e.mu.Lock()
	defer e.mu.Unlock()
	unprintable := func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(string(e.kept), ""), unprintable), " ")
}
