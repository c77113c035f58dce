// Package relay carries TCP connections of a container's loopback over the
// input and output of one process in it. It needs no route, mount or published
// port, so it works with an engine on any host.
package relay

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"sync"
)

// Script is the Perl program for the far end.
//
//go:embed relay.pl
var Script string

// A frame is a kind, a stream's id, a length and that many bytes. Each stream
// has one chunk under way in each direction, so a slow one holds up no other.
const (
	kindListen  = 'L' // with a port
	kindConnect = 'C' // with a port
	kindNew     = 'N' // to a listener, with the id of a connection
	kindData    = 'D'
	kindAck     = 'A' // answers kindListen, kindConnect and kindData
	kindEnd     = 'E' // no more data in this direction
	kindClose   = 'X' // with the reason, if any

	headerSize = 9
	chunkSize  = 64 << 10
	// maxStreams is more than the far end accepts.
	maxStreams = 2048
)

// A Relay is the near end. It is safe for concurrent use.
type Relay struct {
	alive context.Context
	end   context.CancelCauseFunc

	sending sync.Mutex
	far     io.Writer

	mu      sync.Mutex
	streams map[uint32]*stream
	// next is odd. The far end numbers its streams evenly.
	next uint32
}

// New speaks to a process that runs [Script], until its output ends.
func New(input io.Writer, output io.ReadCloser) *Relay {
	r := &Relay{far: input, streams: map[uint32]*stream{}, next: 1}
	r.alive, r.end = context.WithCancelCause(context.Background())
	go func() {
		defer output.Close()
		r.end(fmt.Errorf("the relay into the sandbox ended: %w", r.receive(bufio.NewReader(output))))
	}()
	return r
}

// Listen listens on a port of the far loopback.
func (r *Relay) Listen(ctx context.Context, port int) (net.Listener, error) {
	s, err := r.open(ctx, kindListen, port)
	if err != nil {
		return nil, fmt.Errorf("listen on port %d of the sandbox: %w", port, err)
	}
	return listener{s, port}, nil
}

// Dial connects to a port of the far loopback.
func (r *Relay) Dial(ctx context.Context, port int) (net.Conn, error) {
	s, err := r.open(ctx, kindConnect, port)
	if err != nil {
		return nil, fmt.Errorf("connect to port %d of the sandbox: %w", port, err)
	}
	return s.connect(), nil
}

func (r *Relay) open(ctx context.Context, kind byte, port int) (*stream, error) {
	r.mu.Lock()
	s := r.add(r.next)
	r.next += 2
	r.mu.Unlock()
	defer context.AfterFunc(ctx, func() { s.end(ctx.Err()) })()
	if !s.exchange(kind, []byte(strconv.Itoa(port))) {
		return nil, context.Cause(s.alive)
	}
	return s, nil
}

// add needs mu.
func (r *Relay) add(id uint32) *stream {
	s := &stream{relay: r, id: id, acks: make(chan struct{}, 1), chunks: make(chan []byte, 2), arrivals: make(chan *stream)}
	s.alive, s.end = context.WithCancelCause(r.alive)
	r.streams[id] = s
	context.AfterFunc(s.alive, func() {
		r.mu.Lock()
		delete(r.streams, id)
		r.mu.Unlock()
		r.send(kindClose, id, nil)
	})
	return s
}

// send reports no fault: a far end that takes no input also ends its output.
func (r *Relay) send(kind byte, id uint32, data []byte) {
	frame := binary.BigEndian.AppendUint32([]byte{kind}, id)
	frame = binary.BigEndian.AppendUint32(frame, uint32(len(data)))
	r.sending.Lock()
	defer r.sending.Unlock()
	_, _ = r.far.Write(append(frame, data...))
}

var errProtocol = errors.New("it broke the protocol")

// receive never waits for a stream and never sends, so the two ends cannot block each other.
func (r *Relay) receive(from io.Reader) error {
	for header := make([]byte, headerSize); ; {
		if _, err := io.ReadFull(from, header); err != nil {
			return err
		}
		size := binary.BigEndian.Uint32(header[5:])
		if size > chunkSize {
			return errProtocol
		}
		data := make([]byte, size)
		if _, err := io.ReadFull(from, data); err != nil {
			return err
		}
		if !r.deliver(header[0], binary.BigEndian.Uint32(header[1:]), data) {
			return errProtocol
		}
	}
}

func (r *Relay) deliver(kind byte, id uint32, data []byte) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	s := r.streams[id]
	switch {
	case kind == kindNew:
		number, err := strconv.ParseUint(string(data), 10, 32)
		if err != nil || r.streams[uint32(number)] != nil || len(r.streams) >= maxStreams {
			return false
		}
		go r.add(uint32(number)).arrive(s)
	case s == nil: // It was closed here while the frame was under way.
	case kind == kindAck:
		return offer(s.acks, struct{}{})
	case kind == kindData:
		return offer(s.chunks, data)
	case kind == kindEnd:
		return offer(s.chunks, nil)
	default:
		s.end(errors.New(string(data)))
	}
	return true
}

func offer[T any](to chan<- T, value T) bool {
	select {
	case to <- value:
		return true
	default:
		return false
	}
}
