package jail

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/nomarmy/nomarmy/sandbox"
)

// grace is how long the warden may take to answer a cancelled request.
const grace = 10 * time.Second

// A Jail is the host's handle on a running jail.
type Jail struct {
	control *os.File
	stop    func()
}

// Start starts a jail. Where the kernel refuses, the error wraps
// [sandbox.ErrUnavailable] and gives the remedy.
func Start(ctx context.Context, config Config) (*Jail, error) {
	control, theirs, err := socketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	warden, err := spawnWarden(theirs)
	_ = theirs.Close()
	if err != nil {
		_ = control.Close()
		return nil, unavailable(err)
	}
	j := &Jail{control: control, stop: sync.OnceFunc(func() {
		_ = warden.Kill()
		_ = control.Close()
		// The kernel reports the warden's end once every process in the jail is gone.
		_, _ = warden.Wait()
	})}
	if _, err := j.call(ctx, request{Setup: &config}, nil); err != nil {
		j.stop()
		return nil, err
	}
	return j, nil
}

// Exec runs a script until it exits or ctx ends, then ends all that it started.
func (j *Jail) Exec(ctx context.Context, script string, env []string, stdin, output *os.File) (status int, err error) {
	last, err := j.call(ctx, request{Exec: &execRequest{Script: script, Env: env}}, nil, stdin, output)
	return last.Status, err
}

// Changes implements [sandbox.Sandbox].
func (j *Jail) Changes(ctx context.Context) (sandbox.Changes, error) {
	last, err := j.call(ctx, request{Changes: true}, nil)
	return last.Changes, err
}

// Read implements [sandbox.Sandbox].
func (j *Jail) Read(ctx context.Context, paths []string, visit func(sandbox.File) error) error {
	_, err := j.call(ctx, request{Read: paths}, visit)
	return err
}

// Close ends every process in the jail.
func (j *Jail) Close() error {
	j.stop()
	return nil
}

// call sends a request and returns its last reply.
func (j *Jail) call(ctx context.Context, req request, visit func(sandbox.File) error, files ...*os.File) (reply, error) {
	socket, theirs, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return reply{}, err
	}
	defer socket.Close()
	err = sendFiles(j.control, append([]*os.File{theirs}, files...))
	_ = theirs.Close()
	if err != nil {
		return reply{}, j.lost(ctx, err)
	}
	defer context.AfterFunc(ctx, func() {
		shutWrite(socket)
		_ = socket.SetDeadline(time.Now().Add(grace))
	})()
	if err := gob.NewEncoder(socket).Encode(req); err != nil {
		return reply{}, j.lost(ctx, err)
	}
	for decoder := gob.NewDecoder(socket); ; {
		var r reply
		switch err := decoder.Decode(&r); {
		case err != nil:
			return r, j.lost(ctx, err)
		case r.Refused:
			return r, unavailable(errors.New(r.Err))
		case r.Err != "":
			return r, errors.New(r.Err)
		case r.File == nil:
			return r, nil
		case ctx.Err() != nil:
			return r, ctx.Err()
		}
		if err := visit(*r.File); err != nil {
			return r, err
		}
	}
}

// lost explains a broken exchange. A warden that no longer answers is ended.
func (j *Jail) lost(ctx context.Context, err error) error {
	if errors.Is(err, os.ErrDeadlineExceeded) {
		j.stop()
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	return fmt.Errorf("the sandbox has ended: %w", err)
}
