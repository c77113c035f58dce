// Package cli is the nomarmy command, for programs that run it with checks of their own.
// Unlike the library, it prints, and reads the arguments and signals of the process.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
)

// An exitStatus ends the program with no further message.
type exitStatus int

// The exit statuses other than 0.
const (
	exitBlocked exitStatus = 1
	exitError   exitStatus = 2
	exitReview  exitStatus = 3
	exitHuman   exitStatus = 4
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs the command line and returns the exit status. The checks run beside
// the built-in ones in every verb, in hooks and jobs, and in the MCP server.
func Main(checks ...verify.Check) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A closed pipe is then an error of the write, and the clean-up still runs.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	defer stop()
	// A second signal ends the program at once.
	context.AfterFunc(ctx, stop)

	err := dispatch(ctx, os.Args[1:], checks)
	if status, ok := errors.AsType[exitStatus](err); ok || err == nil {
		return int(status)
	}
	if ctx.Err() != nil && !errors.As(err, new(jobError)) {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(os.Stderr, "nomarmy:", plain.Text(secrets.Redact(err.Error())))
	return int(exitError)
}

func dispatch(ctx context.Context, args []string, checks []verify.Check) error {
	cli := verbs{Common: common{checks: checks}}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parser, err := newParser(ctx, &cli, onlyVerb(args[0])...)
	if err != nil {
		return err
	}
	if args[0] == completeWord {
		for _, candidate := range complete(parser.Model.Node, args[1:]) {
			fmt.Println(candidate)
		}
		return nil
	}
	command, err := parser.Parse(args)
	if err != nil {
		return fmt.Errorf("%w\nSee nomarmy --help.", err) //nolint:staticcheck // It is shown as it is.
	}
	if cli.Common.Sandbox == sandboxKubernetes {
		return cli.Common.onCluster(command)
	}
	return command.Run(&cli.Common)
}

func newParser(ctx context.Context, cli *verbs, options ...kong.Option) (*kong.Kong, error) {
	return kong.New(cli, append(options,
		kong.Name("nomarmy"),
		kong.Description("Decide what is safe to believe about a coding agent's change.\n\n"+
			"Exit status: 0 accept, 1 blocked, 2 could not do the job, 3 review, 4 human."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.BindToProvider(func() (*nomarmy.Repo, error) { return cli.Common.open(ctx) }),
	)...)
}
