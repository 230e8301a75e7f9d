package tunnel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"syscall"
)

// A frame is its kind, a stream's id and the payload's length (1, 4 and 4
// bytes), and then the payload.
type frame struct {
	kind    kind
	stream  uint32
	payload []byte
}

type kind byte

const (
	kindOpen   kind = iota + 1 // the payload is "network address"
	kindAccept                 // the connection is made
	kindData                   // some bytes, or one datagram
	kindCredit                 // the payload is how much more may be sent
	kindEOF                    // the sender writes no more
	kindClose                  // the sender is gone; a payload says what went wrong
	kindPing
	kindPong
)

const (
	headerSize = 9
	// maxPayload holds the largest datagram.
	maxPayload = 64 << 10
	// window is how much a stream may have sent that was not yet read. It keeps
	// one slow reader from holding up the others, and memory flat.
	window = 256 << 10
	// A stream that is read quickly may grow its window to maxWindow, while all have grown by less than maxExtraWindows.
	maxWindow       = 2 << 20
	maxExtraWindows = 32 << 20
)

// payloads holds the buffers of large frames.
var payloads = sync.Pool{New: func() any { return new([maxPayload]byte) }}

func newPayload(size int) []byte {
	if size < maxPayload/2 {
		return make([]byte, size)
	}
	return payloads.Get().(*[maxPayload]byte)[:size]
}

// recycle takes back a payload that is no longer used.
func recycle(payload []byte) {
	if cap(payload) == maxPayload {
		payloads.Put((*[maxPayload]byte)(payload[:maxPayload]))
	}
}

func (f frame) appendTo(b []byte) []byte {
	b = append(b, byte(f.kind))
	b = binary.BigEndian.AppendUint32(b, f.stream)
	b = binary.BigEndian.AppendUint32(b, uint32(len(f.payload)))
	return append(b, f.payload...)
}

func readFrame(r io.Reader) (frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return frame{}, err
	}
	f := frame{kind: kind(header[0]), stream: binary.BigEndian.Uint32(header[1:])}
	size := binary.BigEndian.Uint32(header[5:])
	if f.kind < kindOpen || f.kind > kindPong || size > maxPayload || f.kind == kindCredit && size != 4 {
		return frame{}, fmt.Errorf("bad frame %q", header)
	}
	f.payload = newPayload(int(size))
	_, err := io.ReadFull(r, f.payload)
	return f, err
}

// cost is what a payload takes from the window. Empty datagrams are not free.
func cost(payload []byte) int { return headerSize + len(payload) }

// The two ends may run on systems with different error numbers, so the errors
// that callers tell apart travel by name.
const (
	refused  = "refused"
	reset    = "reset"
	shortage = "shortage"
)

var errShortage = errors.New("the relay is short of descriptors, ports or memory")

// IsShortage reports whether a dial failed for want of something at the dialling end, here or at the relay.
func IsShortage(err error) bool {
	shortages := []error{errShortage, syscall.EMFILE, syscall.ENFILE, syscall.EADDRNOTAVAIL, syscall.ENOBUFS, syscall.ENOMEM}
	return slices.ContainsFunc(shortages, func(shortage error) bool { return errors.Is(err, shortage) })
}

func encodeError(err error) []byte {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ECONNREFUSED):
		return []byte(refused)
	case errors.Is(err, syscall.ECONNRESET):
		return []byte(reset)
	case IsShortage(err):
		return []byte(shortage)
	}
	return []byte(err.Error())
}

func decodeError(payload []byte) error {
	switch text := string(payload); text {
	case "":
		return io.EOF
	case refused:
		return syscall.ECONNREFUSED
	case reset:
		return syscall.ECONNRESET
	case shortage:
		return errShortage
	default:
		return errors.New(text)
	}
}
