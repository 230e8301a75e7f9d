package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	"github.com/bunnysim/bunnysim/internal/api/control"
)

// Command is a process to run in a container.
type Command struct {
	// Pod defaults to the oldest ready one, and Container to the first.
	Pod, Container string
	Args           []string
	// Fresh runs it in a new container like that one.
	Fresh bool
	// Each of these may be nil. With TTY, all output goes to Stdout.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	TTY            bool
	// Window is the terminal's size at the start, and Resizes has its later ones. Either may be zero.
	Window  control.Window
	Resizes <-chan control.Window
}

// Exec runs a command, and returns its exit code. A read of Stdin cannot be
// interrupted, so one may still be pending afterwards.
func (c *Client) Exec(ctx context.Context, app string, command Command) (int, error) {
	conn, err := upgrade(ctx, c, simApp(app)+"/exec", control.Exec{
		Pod: command.Pod, Container: command.Container, Command: command.Args, Stdin: command.Stdin != nil, TTY: command.TTY,
		Window: command.Window, Fresh: command.Fresh,
	})
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	frames, done := &control.Frames{W: conn}, make(chan struct{})
	defer close(done)
	go sendResizes(frames, command.Resizes, done)
	if command.Stdin != nil {
		go func() {
			_, _ = io.Copy(frames.Writer(control.Stdin), command.Stdin)
			_ = frames.Send(control.Stdin, nil)
		}()
	}
	outputs := map[control.Channel]io.Writer{control.Stdout: command.Stdout, control.Stderr: command.Stderr}
	for {
		switch channel, data, err := control.ReadFrame(conn); {
		case err != nil:
			return 0, cmp.Or(ctx.Err(), ErrServerLeft)
		case channel == control.Exit:
			return strconv.Atoi(string(data))
		case channel == control.Failure:
			return 0, errors.New(string(data))
		case outputs[channel] != nil:
			if _, err := outputs[channel].Write(data); err != nil {
				return 0, err
			}
		}
	}
}

func sendResizes(frames *control.Frames, resizes <-chan control.Window, done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case window, open := <-resizes:
			data, _ := json.Marshal(window) // two numbers can always be encoded
			if !open || frames.Send(control.Resize, data) != nil {
				return
			}
		}
	}
}

// Conn is a TCP connection into a pod.
type Conn interface {
	io.ReadWriteCloser
	CloseWrite() error
}

// PortForward opens one connection to a port of a pod: with no pod named, the
// oldest ready one. The connection outlives ctx.
func (c *Client) PortForward(ctx context.Context, app, pod string, port int) (Conn, error) {
	return upgrade(ctx, c, simApp(app)+"/port-forward", control.PortForward{Pod: pod, Port: port})
}

func upgrade[Request any](ctx context.Context, c *Client, path string, request Request) (Conn, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	response, err := c.send(ctx, http.MethodPost, path, bytes.NewReader(body), http.Header{"Connection": {"Upgrade"}, "Upgrade": {control.Protocol}})
	if err != nil {
		return nil, err
	}
	conn, ok := response.Body.(Conn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("POST %s was answered with %s, and not upgraded", path, response.Status), response.Body.Close())
	}
	return conn, nil
}
