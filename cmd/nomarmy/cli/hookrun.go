package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy"
	"github.com/nomarmy/nomarmy/cmd/nomarmy/internal/hooks"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/internal/text/plain"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/report"
)

type hookRunVerb struct {
	Hook  string    `arg:"" enum:"pre-commit,pre-push,claude,codex,gemini,cursor,copilot" help:"Which hook: ${enum}."`
	Args  []string  `arg:"" optional:"" help:"What git passes to it."`
	Flags hookFlags `embed:""`
}

func (v *hookRunVerb) Run(ctx context.Context, c *common) error {
	if agent, ok := hooks.AgentNamed(v.Hook); ok {
		var reply hooks.Reply
		event, err := agent.ReadStop(os.Stdin)
		if err == nil {
			reply, err = v.stop(ctx, c, event)
		}
		if err != nil {
			// Status 2 would send the agent back at every stop.
			message := "nomArmy could not check this change: " + plain.Text(secrets.Redact(err.Error()))
			fmt.Fprintln(os.Stderr, message)
			reply = event.Tell(message)
		}
		return printJSON(reply)
	}
	repo, err := c.open(ctx)
	if err = errors.Join(err, v.Flags.check(v.Hook)); err != nil {
		return err
	}
	if v.Hook == "pre-push" {
		return v.push(ctx, c, repo)
	}
	r, err := repo.Check(ctx, target{Staged: true}.resolve())
	if err != nil {
		return err
	}
	return v.gate(c, "this commit", r)
}

func (v *hookRunVerb) push(ctx context.Context, c *common, repo *nomarmy.Repo) (refusal error) {
	remote, updates, err := v.updates()
	if err != nil {
		return err
	}
	for _, update := range updates {
		r, err := repo.CheckPush(ctx, nomarmy.Push{Remote: remote, New: update.New, Old: update.Old})
		if err != nil {
			return fmt.Errorf("%s: %w", update.Ref, err)
		}
		refusal = cmp.Or(refusal, v.gate(c, "the push to "+update.Ref, r))
	}
	return refusal
}

func (v *hookRunVerb) updates() (remote string, _ []hooks.Update, _ error) {
	if len(v.Args) > 0 {
		updates, err := hooks.ReadUpdates(os.Stdin)
		return v.Args[0], updates, err
	}
	// The pre-commit framework reads git's input itself, and passes on one ref.
	update := hooks.Update{
		Ref: os.Getenv("PRE_COMMIT_REMOTE_BRANCH"), Old: os.Getenv("PRE_COMMIT_FROM_REF"),
		New: cmp.Or(os.Getenv("PRE_COMMIT_TO_REF"), os.Getenv("PRE_COMMIT_LOCAL_BRANCH")),
	}
	if update.New == "" {
		return "", nil, errors.New(`pre-push needs the arguments that git gives the hook: pass "$@"`)
	}
	return os.Getenv("PRE_COMMIT_REMOTE_NAME"), []hooks.Update{update}, nil
}

// gate is silent about a change that it accepts.
func (v *hookRunVerb) gate(c *common, subject string, r *verify.Report) error {
	if r.Verdict == verify.VerdictAccept {
		return nil
	}
	approved := strings.Split(os.Getenv("NOMARMY_APPROVED"), ",")
	r.Approved = slices.Contains(approved, r.Tree)
	refusal := output{Format: formatText, FailOn: v.Flags.FailOn}.finish(c, r)
	if refusal == nil {
		return nil
	}
	fmt.Fprintf(os.Stderr, "\nnomarmy: refused %s.\n", plain.Line(subject))
	r.Approved = true
	if r.Permits(v.Flags.FailOn) {
		fmt.Fprintf(os.Stderr, "A person who has read this and agrees can run it again with NOMARMY_APPROVED=%s\n", r.Tree)
	}
	return refusal
}

func (v *hookRunVerb) stop(ctx context.Context, c *common, event hooks.Stop) (hooks.Reply, error) {
	repo, err := nomarmy.Open(ctx, agentCheckout(ctx, cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), c.Repo), event.Dir), c.options())
	if err != nil {
		return hooks.Reply{}, err
	}
	var r *verify.Report
	change := nomarmy.Target{Base: v.Flags.Base}
	if r, err = repo.Check(ctx, change); err == nil && v.Flags.Verify && !r.Empty {
		r, err = repo.Reverify(ctx, change, verify.Options{})
	}
	if err != nil {
		return hooks.Reply{}, err
	}
	if r.Permits(v.Flags.FailOn) {
		if r.Verification != nil && r.Verification.Reused != nil {
			return event.Tell("nomArmy ran no tests: the tree, base, rules, environment and binary are those of its last pass."), nil
		}
		return hooks.Reply{}, nil
	}
	var text strings.Builder
	if own := hooks.Mendable(r, v.Flags.FailOn); len(own.Findings) > 0 && event.MaySendBack() {
		err = report.Text(&text, own, report.TextOptions{NoWaivers: true})
		return event.SendBack(text.String()), err
	}
	err = report.Text(&text, r, report.TextOptions{})
	return event.Tell("nomArmy does not accept this change as it stands.\n\n" + text.String()), err
}

// agentCheckout follows the agent into a worktree of the project, and to no other repository.
func agentCheckout(ctx context.Context, project, dir string) string {
	if dir == "" || dir == project {
		return project
	}
	home, homeErr := git.Open(ctx, project)
	there, err := git.Open(ctx, dir)
	if err == nil && there.WorkTree != "" && (homeErr != nil || there.CommonDir == home.CommonDir) {
		return dir
	}
	return project
}
