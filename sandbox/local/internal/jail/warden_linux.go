package jail

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"

	"golang.org/x/sys/unix"

	"github.com/nomarmy/nomarmy/sandbox"
	"github.com/nomarmy/nomarmy/sandbox/internal/tree"
)

const (
	wardenName = "nomarmy-sandbox"
	controlFD  = 3
)

func init() {
	if len(os.Args) == 1 && os.Args[0] == wardenName && os.Getpid() == 1 {
		new(warden).serve()
		unix.Exit(0)
	}
}

// The warden is the jail's first process.
type warden struct {
	work     *workspace
	commands *commands
}

// serve returns when the host's end of the socket closes, as it does however
// the host process dies. The host waits for Setup before it asks for more.
func (w *warden) serve() {
	for {
		files, err := receiveFiles(controlFD)
		if errors.Is(err, unix.EINTR) {
			continue
		} else if err != nil {
			return
		}
		go w.answer(files[0], files[1:])
	}
}

func (w *warden) answer(socket *os.File, files []*os.File) {
	defer func() {
		for _, file := range append(files, socket) {
			_ = file.Close()
		}
	}()
	var req request
	if gob.NewDecoder(socket).Decode(&req) != nil {
		return
	}
	encoder := gob.NewEncoder(socket)
	var last reply
	var err error
	switch {
	case req.Setup != nil:
		if err = w.setUp(req.Setup); err != nil {
			last.Refused = true
		} else if w.work != nil {
			err = w.work.lay(req.Setup.Diff, req.Setup.Date)
		}
	case req.Exec != nil:
		last.Status, err = w.commands.run(*req.Exec, files[0], files[1], shut(socket))
	case req.Socket != nil:
		err = req.Socket.send(files[0])
	case req.Changes:
		last.Changes, err = w.work.changes()
	default:
		err = tree.Read(sandbox.WorkDir, req.Read, func(file sandbox.File) error { return encoder.Encode(reply{File: &file}) })
	}
	if err != nil {
		last.Err = err.Error()
	}
	_ = encoder.Encode(last) // fails only if the caller has left
}

// shut returns a channel that closes when the caller cancels.
func shut(socket *os.File) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		_, _ = io.ReadFull(socket, make([]byte, 1))
		close(done)
	}()
	return done
}

func (w *warden) setUp(config *Config) error {
	unix.Umask(0o022)
	// A test that signals its parent must not end the jail.
	signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGABRT)
	// Commands inherit no descriptor that the host leaked, and cannot look into the warden.
	if err := errors.Join(
		unix.CloseRange(controlFD, math.MaxUint32, unix.CLOSE_RANGE_CLOEXEC),
		unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0),
		unix.Sethostname([]byte("sandbox")),
	); err != nil {
		return fmt.Errorf("entering the namespaces: %w", err)
	}
	if err := raiseLoopback(); err != nil {
		return fmt.Errorf("starting the loopback: %w", err)
	}
	overlays, err := enterRoot(config)
	if err != nil {
		return err
	}
	// As in a container, any user may listen on any port. Without this, only a test of that fails.
	_ = os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0)
	if work, ok := overlays[sandbox.WorkDir]; ok {
		w.work = &workspace{overlay: work}
	}
	w.commands, err = newCommands(config, overlays)
	return err
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	device, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	device.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK | unix.IFF_RUNNING)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, device)
}
