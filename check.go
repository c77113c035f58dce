package nomarmy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/harness/scan"
	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/engine/rules"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/verify"
)

// A Target names a change: what lies between Head and its merge base with Base.
// The zero Target is the working tree against the default branch.
type Target struct {
	// Base is a revision, whose tip also supplies the rules. The default is the
	// first that exists of a pull request's target branch, as CI names it,
	// origin/HEAD, origin/main, origin/master, main and master.
	Base string
	// Head is a revision. The default is the working tree, or HEAD in a bare repository.
	Head string
	// Approved is a commit or tree that a person has approved. It counts only
	// if it is exactly the tree that is judged.
	Approved string
	// Staged takes what git commit would record, in place of Head. The default
	// base is then HEAD, or nothing before a first commit.
	Staged bool
	// Index is the file that Staged reads, if not the checkout's own. Git names
	// it to a hook in $GIT_INDEX_FILE.
	Index string
}

// Check reads a change and runs nothing. It needs no sandbox and no set-up.
func (r *Repo) Check(ctx context.Context, target Target) (*verify.Report, error) {
	return r.check(ctx, r.freezer(ctx, target))
}

// Check is [Open] and [Repo.Check] in one step, which is quicker for a program that checks once.
func Check(ctx context.Context, dir string, options Options, target Target) (*verify.Report, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	repo, store, err := git.OpenWithStore(ctx, dir)
	if err != nil {
		return nil, err
	}
	r := newRepo(repo, options)
	return judgeIn(store, r.freezer(ctx, target), r.inspector(ctx))
}

// Verify checks a change, runs a profile on it in a sandbox beside its services,
// and proves that the tests catch it. Where nothing could run, the report says so.
// If ctx ends during the runs, the error is a [*verify.Interrupted].
func (r *Repo) Verify(ctx context.Context, target Target, options verify.Options) (*verify.Report, error) {
	return r.judge(ctx, r.freezer(ctx, target), func(change *frozen.Change, report *verify.Report) error {
		return r.pipeline.Verify(ctx, change, report, options)
	})
}

// Reverify is [Repo.Verify] for a coding agent's Stop hook, which asks after every turn. It runs nothing where
// the tree, base, contract, policy, profile, environment and binary are those of its last pass in this
// checkout, and then sets [verify.Verification.Reused]. A gate should call Verify.
func (r *Repo) Reverify(ctx context.Context, target Target, options verify.Options) (*verify.Report, error) {
	return r.judge(ctx, r.freezer(ctx, target), func(change *frozen.Change, report *verify.Report) error {
		return r.pipeline.Reverify(ctx, change, report, options)
	})
}

// Try runs a contract's default profile on HEAD, in place of the repository's own. It is the [scan.Runner] for [scan.Survey.Try].
func (r *Repo) Try(ctx context.Context, contract *config.Contract) (outcome scan.Outcome, err error) {
	head := func(store *git.Store) (*frozen.Change, *verify.Report, error) {
		change, err := frozen.Range(ctx, r.git, store, "HEAD", "HEAD")
		if err != nil {
			return nil, nil, err
		}
		return change, rules.Rules{Contract: contract, Trusted: change.Trusted}.Govern(change), nil
	}
	_, err = r.judge(ctx, head, func(change *frozen.Change, report *verify.Report) (err error) {
		outcome, err = r.pipeline.Try(ctx, change, report)
		return err
	})
	return outcome, err
}

// A Frozen is a change that can be read until it is closed.
type Frozen struct {
	*verify.Change
	// Base is the commit that it starts from, and Tree the git tree that it leads to.
	Base, Tree string
	io.Closer
}

// Freeze gives the change that [Repo.Check] would read, under its rules, for a program's own use.
func (r *Repo) Freeze(ctx context.Context, target Target) (*Frozen, error) {
	store, err := r.git.NewStore(ctx)
	if err != nil {
		return nil, err
	}
	change, report, err := r.freeze(ctx, store, target)
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return &Frozen{Change: change.Change, Base: report.Base, Tree: report.Tree, Closer: store}, nil
}

// A Push is one ref that git is about to update, as a pre-push hook is told of it.
type Push struct {
	// Remote is the remote's name.
	Remote string
	// New is the commit to send, and Old where the remote's ref stands. Old is
	// empty for a new ref.
	New, Old string
	// Approved is as in [Target].
	Approved string
}

// CheckPush reads what a push would add to the remote, under the rules of the
// commit that it builds on. What the remote is known to have is left out.
func (r *Repo) CheckPush(ctx context.Context, push Push) (*verify.Report, error) {
	return r.check(ctx, func(store *git.Store) (*frozen.Change, *verify.Report, error) {
		change, err := frozen.Pushed(ctx, r.git, store, push.Remote, push.Old, push.New)
		if err != nil {
			return nil, nil, err
		}
		report, err := r.startReport(ctx, change, push.Approved)
		return change, report, err
	})
}

// A freezer returns a change under its trusted rules, with a report that has no verdict yet.
type freezer func(*git.Store) (*frozen.Change, *verify.Report, error)

// A completer fills in the report of a change.
type completer func(*frozen.Change, *verify.Report) error

func (r *Repo) check(ctx context.Context, freeze freezer) (*verify.Report, error) {
	return r.judge(ctx, freeze, r.inspector(ctx))
}

func (r *Repo) inspector(ctx context.Context) completer {
	return func(change *frozen.Change, report *verify.Report) error {
		return r.pipeline.Inspect(ctx, change, report)
	}
}

func (r *Repo) judge(ctx context.Context, freeze freezer, complete completer) (*verify.Report, error) {
	store, err := r.git.NewStore(ctx)
	if err != nil {
		return nil, err
	}
	return judgeIn(store, freeze, complete)
}

// judgeIn keeps a change readable until its report is complete.
func judgeIn(store *git.Store, freeze freezer, complete completer) (*verify.Report, error) {
	defer store.Close()
	change, report, err := freeze(store)
	if err == nil {
		err = complete(change, report)
	}
	if err != nil {
		return nil, err
	}
	return report, nil
}

func (r *Repo) freezer(ctx context.Context, target Target) freezer {
	return func(store *git.Store) (*frozen.Change, *verify.Report, error) { return r.freeze(ctx, store, target) }
}

func (r *Repo) freeze(ctx context.Context, store *git.Store, target Target) (change *frozen.Change, report *verify.Report, err error) {
	switch {
	case target.Staged && target.Head != "":
		err = errors.New("a change is either what is staged or a head, not both")
	case target.Staged:
		change, err = frozen.Staged(ctx, r.git, store, target.Base, target.Index)
	default:
		change, err = frozen.Range(ctx, r.git, store, target.Base, target.Head)
	}
	if err != nil {
		return nil, nil, err
	}
	report, err = r.startReport(ctx, change, target.Approved)
	return change, report, err
}

// startReport puts a change under the rules of its trusted side.
func (r *Repo) startReport(ctx context.Context, change *frozen.Change, approved string) (*verify.Report, error) {
	rules, err := r.rules.Read(change.Trusted)
	if err != nil {
		return nil, fmt.Errorf("%w\n%s", err, r.rules.Advice(err, change.BaseRef))
	}
	report := rules.Govern(change)
	report.Approved, err = r.approves(ctx, approved, change.Tree)
	return report, err
}

func (r *Repo) approves(ctx context.Context, approved string, tree git.ID) (bool, error) {
	// A frozen working tree has an ID, but is no object of the repository.
	if approved == "" || approved == string(tree) {
		return approved != "", nil
	}
	ids, err := r.git.Resolve(ctx, approved+"^{tree}")
	if err != nil {
		return false, err
	}
	if isID := len(approved) == len(tree) && strings.Trim(approved, "0123456789abcdef") == ""; ids[0] == "" && !isID {
		return false, fmt.Errorf("the approved revision %q is no commit or tree here", approved)
	}
	return ids[0] == tree, nil
}
