package relay

import (
	"context"
	"errors"
	"net"
	"time"
)

// A stream is a listener or a connection at the far end.
type stream struct {
	relay *Relay
	id    uint32
	alive context.Context
	end   context.CancelCauseFunc

	acks chan struct{}
	// chunks ends with an empty one.
	chunks   chan []byte
	arrivals chan *stream
}

// exchange sends a frame, and reports whether the far end took it.
func (s *stream) exchange(kind byte, data []byte) bool {
	s.relay.send(kind, s.id, data)
	select {
	case <-s.acks:
		return true
	case <-s.alive.Done():
		return len(s.acks) > 0
	}
}

// arrive offers a new connection to its listener, which may be gone.
func (s *stream) arrive(at *stream) {
	if at != nil {
		select {
		case at.arrivals <- s:
			return
		case <-at.alive.Done():
		}
	}
	s.end(net.ErrClosed)
}

type listener struct {
	*stream
	port int
}

func (l listener) Accept() (net.Conn, error) {
	select {
	case s := <-l.arrivals:
		return s.connect(), nil
	case <-l.alive.Done():
		return nil, context.Cause(l.alive)
	}
}

func (l listener) Close() error {
	l.end(net.ErrClosed)
	return nil
}

func (l listener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: l.port} }

// A conn has a pipe for each direction, so that one can close before the other.
type conn struct {
	net.Conn
	out net.Conn
	// closed lets the stream end, once all that was written has gone.
	closed context.CancelFunc
}

func (s *stream) connect() net.Conn {
	in, fill := net.Pipe()
	out, drain := net.Pipe()
	open, closed := context.WithCancel(s.alive)
	go s.fill(fill)
	go func() {
		s.drain(drain)
		<-open.Done()
		s.end(net.ErrClosed)
	}()
	return conn{in, out, closed}
}

func (s *stream) fill(pipe net.Conn) {
	defer pipe.Close()
	for {
		var chunk []byte
		select {
		case chunk = <-s.chunks:
		case <-s.alive.Done():
			if len(s.chunks) > 0 {
				chunk = <-s.chunks
			}
		}
		if len(chunk) == 0 {
			return
		}
		if _, err := pipe.Write(chunk); err != nil {
			return
		}
		s.relay.send(kindAck, s.id, nil)
	}
}

func (s *stream) drain(pipe net.Conn) {
	defer pipe.Close()
	for chunk := make([]byte, chunkSize); ; {
		n, err := pipe.Read(chunk)
		if err != nil {
			s.relay.send(kindEnd, s.id, nil)
			return
		}
		if n > 0 && !s.exchange(kindData, chunk[:n]) {
			return
		}
	}
}

func (c conn) Write(p []byte) (int, error)        { return c.out.Write(p) }
func (c conn) CloseWrite() error                  { return c.out.Close() }
func (c conn) SetWriteDeadline(t time.Time) error { return c.out.SetWriteDeadline(t) }

func (c conn) SetDeadline(t time.Time) error {
	return errors.Join(c.SetReadDeadline(t), c.SetWriteDeadline(t))
}

func (c conn) Close() error {
	c.closed()
	return errors.Join(c.Conn.Close(), c.out.Close())
}
