package azure

import (
	"encoding/json"
	"errors"
	"slices"
	"unicode/utf8"

	"github.com/bunnysim/bunnysim/internal/runtime"
)

// The first byte of a frame of exec says what it is. An empty frame ends the session.
const (
	frameData byte = iota
	frameNotice
	frameError
)

// The second byte of a frameData is its channel.
const (
	channelStdin  byte = 0
	channelStdout byte = 1
	channelResize byte = 4
)

// parseFrame reads a client's frame, which has input or the size of its terminal. A terminal without a size gives neither.
func parseFrame(frame []byte) (input []byte, window runtime.Window, err error) {
	if len(frame) < 2 || frame[0] != frameData || frame[1] != channelStdin && frame[1] != channelResize {
		return nil, window, errors.New("a frame must begin with the bytes 0 and 0, for input, or 0 and 4, for the terminal's size")
	}
	if frame[1] == channelStdin {
		return frame[2:], window, nil
	}
	var size struct{ Width, Height uint16 }
	if json.Unmarshal(frame[2:], &size) != nil {
		return nil, window, errors.New("the terminal's size must be a JSON object whose Width and Height are at most 65535")
	}
	if min(size.Width, size.Height) > 0 {
		window = runtime.Window{Rows: uint(size.Height), Columns: uint(size.Width)}
	}
	return nil, window, nil
}

// execSession writes the server's frames. Only the goroutine that copies the output may use Write and flush.
type execSession struct {
	send func(frame []byte) error
	// partial is the start of a character whose end is still to come. az decodes each frame by itself.
	partial []byte
}

// Write sends a command's output.
func (s *execSession) Write(output []byte) (int, error) {
	text := slices.Concat(s.partial, output)
	whole := len(text)
	for i := len(text) - 1; i >= max(0, len(text)-utf8.UTFMax+1); i-- {
		if utf8.RuneStart(text[i]) && !utf8.FullRune(text[i:]) {
			whole = i
		}
	}
	s.partial = text[whole:]
	return len(output), s.sendOutput(text[:whole])
}

func (s *execSession) flush() { _ = s.sendOutput(s.partial) }

func (s *execSession) sendOutput(output []byte) error {
	if len(output) == 0 {
		return nil
	}
	return s.send(append([]byte{frameData, channelStdout}, output...))
}

func (s *execSession) notify(text string) { _ = s.send(append([]byte{frameNotice}, text...)) }

func (s *execSession) fail(code, message string) {
	type cause struct{ Code, Message string }
	text, _ := json.Marshal(struct{ Error cause }{cause{code, message}}) // it holds only texts
	_ = s.send(append([]byte{frameError}, text...))
}
