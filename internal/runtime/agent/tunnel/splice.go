package tunnel

import (
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// linger is how long a socket has to take the last bytes of a closed stream.
const linger = 30 * time.Second

// Splice copies both ways between a stream and a socket until both ways are
// done or the stream is gone, and closes the two.
func Splice(stream *Stream, socket net.Conn) {
	var copies sync.WaitGroup
	sent, received := make(chan struct{}), make(chan struct{})
	copies.Go(func() {
		defer close(sent)
		// A TCP peer may have answered before it stopped reading, so there the other copy goes on.
		if _, err := pour(socket, stream); err != nil && stream.datagrams() {
			stream.Fail(err)
		}
	})
	copies.Go(func() {
		defer close(received)
		if err, _ := pour(stream, socket); err != nil {
			stream.Fail(err)
		}
	})

	select {
	case <-sent:
	case <-stream.Gone():
		_ = socket.SetWriteDeadline(time.Now().Add(linger))
		<-sent
	}
	select {
	case <-received:
	case <-stream.Gone():
	}
	stream.Close()
	socket.Close()
	copies.Wait()
}

// pour is io.Copy that keeps datagrams whole, even empty ones, and passes the end on.
func pour(to io.Writer, from io.Reader) (readErr, writeErr error) {
	buffer := newPayload(maxPayload)
	defer recycle(buffer)
	for {
		n, err := from.Read(buffer)
		if errors.Is(err, io.EOF) {
			if half, ok := to.(interface{ CloseWrite() error }); ok {
				return nil, half.CloseWrite()
			}
			return nil, nil
		}
		if err != nil {
			return err, nil
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return nil, err
		}
	}
}
