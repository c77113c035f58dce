package nomarmy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/nomarmy/nomarmy/internal/engine/frozen"
	"github.com/nomarmy/nomarmy/internal/engine/rules"
	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/secrets"
	"github.com/nomarmy/nomarmy/verify"
)

// A Replay is what the checks would have raised over a stretch of history.
type Replay struct {
	// Commits are newest first. Truncated is true if the limit left older ones out.
	Commits   []ReplayedCommit `json:"commits"`
	Truncated bool             `json:"truncated"`
	// Verdicts counts the commits that could be checked.
	Verdicts map[verify.Verdict]int `json:"verdicts"`
	// Kinds and Paths count the findings above info, the most frequent first.
	Kinds []Tally `json:"kinds"`
	Paths []Tally `json:"paths"`
}

// A ReplayedCommit is one commit, checked against its first parent.
type ReplayedCommit struct {
	Commit  string `json:"commit"`
	Subject string `json:"subject"`
	// Verdict is empty where Error says why the commit could not be checked.
	Verdict  verify.Verdict   `json:"verdict,omitempty"`
	Error    string           `json:"error,omitempty"`
	Findings []verify.Finding `json:"findings"`
}

// A Tally counts the findings of one kind, or of one kind in one path, and the commits that raised them.
type Tally struct {
	Kind     verify.Kind `json:"kind"`
	Path     string      `json:"path,omitempty"`
	Commits  int         `json:"commits"`
	Findings int         `json:"findings"`
}

// Replay checks the newest limit commits of a revision or a range, such as
// "v1.0..main", along first parents, so that a merged branch is one change.
// The rules are the checkout's as they are now, so that an edit to them can be tried.
func (r *Repo) Replay(ctx context.Context, revisions string, limit int) (*Replay, error) {
	if limit < 1 || limit > 100_000 {
		return nil, fmt.Errorf("the limit is %d, and has to be from 1 to 100000", limit)
	}
	steps, err := r.git.FirstParents(ctx, revisions, limit+1)
	if err != nil {
		return nil, fmt.Errorf("%q is no revision or range here: %w", revisions, err)
	}
	store, err := r.git.NewStore(ctx)
	if err != nil {
		return nil, err
	}
	defer store.Close()
	head, err := r.git.Commit(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	tree, err := store.TreeOf(head)
	if err != nil {
		return nil, err
	}
	rules, err := r.rules.Checkout(store.FS(tree))
	if err != nil {
		return nil, err
	}
	replay := &Replay{Commits: make([]ReplayedCommit, min(len(steps), limit)), Truncated: len(steps) > limit}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range replay.Commits {
		group.Go(func() error {
			if i > 0 && i%100 == 0 && ctx.Err() == nil {
				r.options.Progress(fmt.Sprintf("checking commit %d of %d", i, len(replay.Commits)))
			}
			replay.Commits[i] = r.replayStep(ctx, steps[i], rules)
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	replay.count()
	return replay, nil
}

func (r *Repo) replayStep(ctx context.Context, step git.Step, rules rules.Rules) ReplayedCommit {
	result := ReplayedCommit{Commit: string(step.ID), Subject: secrets.Redact(step.Subject), Findings: []verify.Finding{}}
	report, err := r.check(ctx, func(store *git.Store) (*frozen.Change, *verify.Report, error) {
		change, err := frozen.Range(ctx, r.git, store, string(step.Parent), string(step.ID))
		if err != nil {
			return nil, nil, err
		}
		return change, rules.Govern(change), nil
	})
	if err != nil {
		result.Error = secrets.Redact(err.Error())
	} else {
		result.Verdict, result.Findings = report.Verdict, report.Findings
	}
	return result
}

func (p *Replay) count() {
	p.Verdicts = map[verify.Verdict]int{}
	for _, commit := range p.Commits {
		if commit.Error == "" {
			p.Verdicts[commit.Verdict]++
		}
	}
	p.Kinds = p.tally(func(f verify.Finding) Tally { return Tally{Kind: f.Kind} })
	p.Paths = p.tally(func(f verify.Finding) Tally { return Tally{Kind: f.Kind, Path: f.Path} })
	p.Paths = slices.DeleteFunc(p.Paths, func(t Tally) bool { return t.Path == "" })
}

func (p *Replay) tally(keyOf func(verify.Finding) Tally) []Tally {
	totals := map[Tally]Tally{}
	for _, commit := range p.Commits {
		counts := map[Tally]int{}
		for _, f := range commit.Findings {
			if f.Level > verify.Info {
				counts[keyOf(f)]++
			}
		}
		for key, n := range counts {
			totals[key] = Tally{key.Kind, key.Path, totals[key].Commits + 1, totals[key].Findings + n}
		}
	}
	list := slices.AppendSeq([]Tally{}, maps.Values(totals))
	slices.SortFunc(list, func(a, b Tally) int {
		return cmp.Or(b.Commits-a.Commits, b.Findings-a.Findings, cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Path, b.Path))
	})
	return list
}
