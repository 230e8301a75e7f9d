package docker

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/docker/docker/api/types"
	"github.com/docker/docker/pkg/stdcopy"
)

// frameReader reads the stream in which Docker interleaves a container's two
// outputs. Each frame has 8 bytes before it: which output, and its length.
type frameReader struct {
	from io.Reader
	left int
}

// next moves on to the next frame, once the last has been read.
func (f *frameReader) next() (stdcopy.StdType, error) {
	var header [8]byte
	if _, err := io.ReadFull(f.from, header[:]); err != nil {
		return 0, err
	}
	f.left = int(binary.BigEndian.Uint32(header[4:]))
	return stdcopy.StdType(header[0]), nil
}

// Read returns the bytes of all frames, whichever output they are from.
func (f *frameReader) Read(p []byte) (int, error) {
	for f.left == 0 {
		if _, err := f.next(); err != nil {
			return 0, err
		}
	}
	n, err := f.from.Read(p[:min(len(p), f.left)])
	f.left -= n
	return n, err
}

// hijack gives up when ctx ends. The client heeds a context only while it
// dials, and would wait for ever on a daemon that then hangs; the call that is
// left behind ends when the daemon answers or drops it.
func hijack(ctx context.Context, attach func() (types.HijackedResponse, error)) (types.HijackedResponse, error) {
	type result struct {
		stream types.HijackedResponse
		err    error
	}
	done := make(chan result)
	go func() {
		stream, err := attach()
		select {
		case done <- result{stream, err}:
		case <-ctx.Done():
			if err == nil {
				stream.Close()
			}
		}
	}()
	select {
	case r := <-done:
		return r.stream, r.err
	case <-ctx.Done():
		return types.HijackedResponse{}, ctx.Err()
	}
}

// attachedPipe reads a process's output, and writes its input.
type attachedPipe struct {
	io.Reader
	io.WriteCloser
}

func newAttachedPipe(attached types.HijackedResponse) attachedPipe {
	return attachedPipe{&frameReader{from: attached.Reader}, attached.Conn}
}

// piped gives read what write writes, and waits for both.
func piped(write func(io.Writer) error, read func(io.Reader) error) error {
	from, to := io.Pipe()
	var writer sync.WaitGroup
	defer writer.Wait()
	defer from.Close()
	writer.Go(func() { to.CloseWithError(write(to)) })
	return read(from)
}

// callerInput keeps a caller's broken reader from passing for Docker's fault.
type callerInput struct {
	from   io.Reader
	failed atomic.Pointer[error]
}

func (i *callerInput) Read(p []byte) (int, error) {
	n, err := i.from.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		i.failed.Store(&err)
	}
	return n, err
}

// blame returns the reader's failure if it had one, and else err.
func (i *callerInput) blame(err error) error {
	if failed := i.failed.Load(); failed != nil {
		return errors.New("read the archive: " + (*failed).Error())
	}
	return err
}
