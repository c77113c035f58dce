package nomarmy

import (
	"context"
	"sync"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/engine/pipeline"
	"github.com/nomarmy/nomarmy/internal/engine/rules"
	"github.com/nomarmy/nomarmy/internal/engine/validators"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/jobs"
	"github.com/nomarmy/nomarmy/internal/jobs/ledger"
	"github.com/nomarmy/nomarmy/internal/jobs/trustfiles"
)

// Errors that a caller can tell apart with [errors.Is]. Their messages say what to do.
var (
	// ErrNoRepository means that no git repository holds the folder.
	ErrNoRepository = git.ErrNoRepository
	// ErrNoRef means that a base or a head names no commit here.
	ErrNoRef = git.ErrNoCommit
	// ErrNoMergeBase means that the clone has no commit that the base and the head share.
	ErrNoMergeBase = git.ErrNoMergeBase
	// ErrUnknownProfile and ErrUnknownAgent mean that nothing has the name that was asked for.
	ErrUnknownProfile, ErrUnknownAgent = config.ErrUnknownProfile, config.ErrUnknownAgent
	// ErrPolicyEdited means that the change edits the file of [Options.PolicyFile].
	ErrPolicyEdited = rules.ErrPolicyEdited
)

// A Repo is an opened git repository. It is safe for concurrent use, holds
// nothing that needs closing, and reads the contract anew for each call.
type Repo struct {
	options    Options
	git        *git.Repo
	rules      rules.Source
	validators *validators.Validators
	pipeline   *pipeline.Pipeline
	ledger     ledger.Ledger
	mapEditor  trustfiles.Editor
	jobs       *jobs.Runner
}

// Open opens the repository that holds dir. It may be bare.
func Open(ctx context.Context, dir string, options Options) (*Repo, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	return newRepo(repo, options), nil
}

func newRepo(repo *git.Repo, options Options) *Repo {
	options = options.withDefaults()
	r := &Repo{
		options: options, git: repo, rules: options.rules(repo),
		validators: options.validators(),
		ledger:     ledger.Ledger{Git: repo, StateDir: options.StateDir, Warn: options.Progress},
	}
	r.mapEditor = trustfiles.Editor{Ledger: r.ledger}
	r.pipeline = &pipeline.Pipeline{
		Rules: r.rules, Network: r.rules.SnapshotNetwork(),
		Machine: options.machine(r.Dir(), repo.GitDir, repo.CommonDir),
		Checks:  options.checks(r.validators), Capacity: options.Capacity, Diff: options.Diff,
		Harnesses: sync.OnceValues(options.catalogue),
		StateDir:  options.StateDir, CacheDir: options.CacheDir, Progress: options.Progress,
	}
	r.jobs = &jobs.Runner{
		Git: repo, Rules: r.rules, Validators: r.validators, Pipeline: r.pipeline, Ledger: r.ledger,
		ConfigDir: options.ConfigDir, Progress: options.Progress,
	}
	return r
}

// Dir is the top of the working tree, or the git folder of a bare repository.
func (r *Repo) Dir() string { return r.rules.Dir() }

// Contract returns the contract that a job would be judged by now, and the name of its file.
func (r *Repo) Contract(ctx context.Context) (*config.Contract, string, error) {
	rules, err := r.rules.Head(ctx)
	return rules.Contract, rules.File, err
}
