// Package subscription runs a vendor's own program, headless, with the
// operator's login. Where its own tools can be switched off, it starts in an
// empty folder and is served the sandbox's. Otherwise it works on a throwaway copy.
package subscription

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/agent/model"
	"github.com/nomarmy/nomarmy/internal/agent/toolbox"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/job"
)

// A vendor is what differs between the programs.
type vendor struct {
	program   string
	providers []string
	// login names the variables by which the program finds the operator's login.
	login []string
	// hostTools is true if the program's own tools cannot all be switched off.
	hostTools bool
	// advice follows the error of a program that failed before its first turn.
	advice string
	// launch writes the session's settings, and says how to start it.
	launch func(*session) (launch, error)
	// event takes in one line of output. An error ends the program.
	event func(s *session, line []byte) error
}

var vendors = []vendor{claude, codex, gemini}

type launch struct {
	args, env []string
	stdin     string
}

// A Program is an installed program, with the model that it is to use.
type Program struct {
	vendor
	path, model string
	agent       config.Agent
}

// Find looks for the agent's program on PATH.
func Find(agent config.Agent, model string) (*Program, error) {
	i := slices.IndexFunc(vendors, func(v vendor) bool { return slices.Contains(v.providers, agent.Provider) })
	if i < 0 {
		return nil, fmt.Errorf("no subscription program is known for the provider %q: choose anthropic, openai or google", agent.Provider)
	}
	v := vendors[i]
	if v.hostTools && !agent.AllowHostTools {
		return nil, fmt.Errorf("%s cannot have its own tools switched off, and they run outside the sandbox: "+
			"to accept that, set allow_host_tools on the agent, or host_tools on a judge", v.program)
	}
	path, err := exec.LookPath(v.program)
	if err != nil {
		return nil, fmt.Errorf("install %s and log in to it: %w", v.program, err)
	}
	return &Program{v, path, model, agent}, nil
}

// An Outcome is what a program said and spent.
type Outcome struct {
	Report    string
	Usage     model.Usage
	HostTools bool
}

// A session is one run of a program.
type session struct {
	*Program
	Outcome
	// dir is where the program starts. Its parent is private, and holds settings.
	dir                  string
	instructions, prompt string
	// tools is nil for a question, and server is also nil for a program with tools of its own.
	tools  *toolbox.Toolbox
	server *toolServer
	// foreign names the tools that are not ours, by the ID of their call.
	foreign     map[string]string
	lastMessage string
	finished    bool
	failure     string
}

// Work has the program do what brief says, with tools or on a copy of their sandbox.
func (p *Program) Work(ctx context.Context, tools *toolbox.Toolbox, brief string) (Outcome, error) {
	return p.run(ctx, &session{tools: tools, instructions: tools.Instructions(), prompt: brief})
}

// Ask puts one question, with no tool of ours.
func (p *Program) Ask(ctx context.Context, instructions, question string) (string, error) {
	outcome, err := p.run(ctx, &session{instructions: instructions, prompt: question})
	return outcome.Report, err
}

func (p *Program) run(ctx context.Context, s *session) (Outcome, error) {
	scratch, err := git.NewScratch()
	if err != nil {
		return Outcome{}, err
	}
	defer func() { _ = scratch.Remove() }() // what stays is swept by Clean
	private := scratch.Dir
	s.Program, s.HostTools, s.dir, s.foreign = p, p.hostTools, filepath.Join(private, "work"), map[string]string{}
	s.prompt = secrets.Redact(s.prompt)
	if err := os.Mkdir(s.dir, 0o700); err != nil {
		return Outcome{}, err
	}
	switch {
	case s.tools == nil:
		err = s.converse(ctx)
	case p.hostTools:
		err = s.workOnCopy(ctx)
	default:
		err = s.workWithTools(ctx)
	}
	return s.Outcome, err
}

func (s *session) workWithTools(ctx context.Context) (err error) {
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	if s.server, err = serve(ctx, s.tools, abort); err != nil {
		return err
	}
	defer s.server.close()
	s.instructions += " The repository is not in your own folder: only the tools of the " + serverName + " server reach it."
	if err = s.converse(ctx); err == nil && !s.server.reached.Load() {
		return fmt.Errorf("%s never connected to the sandbox's tools", s.program)
	}
	return err
}

// converse runs the program to its end.
func (s *session) converse(ctx context.Context) error {
	how, err := s.launch(s)
	if err != nil {
		return err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	complaints := &lineWriter{}
	events := &lineWriter{each: func(line []byte) {
		if err := s.event(s, line); err != nil {
			abort(err)
		}
	}}
	cmd := exec.CommandContext(ctx, s.path, how.args...)
	cmd.Dir, cmd.Env = s.dir, append(environment(s.login), how.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(how.stdin), events, complaints
	err = supervise(cmd, filepath.Dir(s.dir))
	events.flush()
	complaints.flush()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err == nil && s.finished && s.failure == "" {
		return nil
	}
	said := cmp.Or(s.failure, strings.Join(complaints.last, "\n"), cmp.Or(err, errors.New("it ended without a result")).Error())
	err = fmt.Errorf("%s failed: %.1000s", s.program, secrets.Redact(said))
	if s.advice != "" && s.Usage.OutputTokens == 0 {
		err = fmt.Errorf("%w\n%s", err, s.advice)
	}
	return err
}

func (s *session) tell(event job.Event) {
	if s.tools != nil {
		s.tools.Observe.Tell(event)
	}
}

// unconfined ends a program that turns out to have a tool of its own.
func (s *session) unconfined(tool string) error {
	s.HostTools = true
	return fmt.Errorf("%s was stopped, since it has the tool %.80q outside the sandbox although that was switched off", s.program, tool)
}

// environment passes on only what a program needs to start, log in and reach
// its vendor. An API key is left out, or the program would bill it.
func environment(login []string) []string {
	names := append(strings.Fields(`HOME PATH USER LOGNAME SHELL LANG TZ TMPDIR DBUS_SESSION_BUS_ADDRESS
		HTTP_PROXY HTTPS_PROXY ALL_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS VOLTA_HOME ASDF_DATA_DIR MISE_DATA_DIR`), login...)
	kept := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return !slices.Contains(names, name) && !strings.HasPrefix(name, "XDG_") && !strings.HasPrefix(name, "LC_")
	})
	direct := strings.TrimSuffix("127.0.0.1,"+cmp.Or(os.Getenv("no_proxy"), os.Getenv("NO_PROXY")), ",")
	return append(kept, "NO_PROXY="+direct, "no_proxy="+direct)
}
