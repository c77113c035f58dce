package frozen

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/git"
	"github.com/nomarmy/nomarmy/internal/text/sentinel"
)

// The two ends of a change.
type ends struct {
	baseRef    string
	base, head git.ID
	// ifEmpty is the error for an empty change, where the base only stands in for the one that was meant.
	ifEmpty error
}

const (
	remoteBranches = "refs/remotes/origin/"
	remoteDefault  = remoteBranches + "HEAD"
)

// targetVariables name a pull request's target branch in GitHub, GitLab, Bitbucket, Azure, Jenkins and Buildkite.
var targetVariables = []string{
	"GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME", "BITBUCKET_PR_DESTINATION_BRANCH", "SYSTEM_PULLREQUEST_TARGETBRANCH",
	"CHANGE_TARGET", "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
}

// trunkNames are those that default branches have.
var trunkNames = []string{"main", "master", "trunk", "develop", "development", "dev", "devel", "default", "next", "canary", "staging", "stable"}

// targets has full names, so that no tag can stand in for the branch.
func targets() (refs []string) {
	for _, variable := range targetVariables {
		if target := os.Getenv(variable); target != "" {
			refs = append(refs, remoteBranches+strings.TrimPrefix(target, "refs/heads/"))
		}
	}
	return refs
}

func defaultBases() []string {
	return append(targets(), remoteDefault, remoteBranches+"main", remoteBranches+"master", "refs/heads/main", "refs/heads/master")
}

func resolve(ctx context.Context, repo *git.Repo, store *git.Store, baseRef, headRef string) (ends, error) {
	candidates := []string{baseRef}
	if baseRef == "" {
		candidates = defaultBases()
	}
	ids, err := store.Commits(ctx, append([]string{cmp.Or(headRef, "HEAD")}, candidates...)...)
	if err != nil {
		return ends{}, err
	}
	head, bases := ids[0], ids[1:]
	exists := func(id git.ID) bool { return id != "" }
	found := slices.IndexFunc(bases, exists)
	switch {
	case head == "" && headRef == "":
		return ends{}, sentinel.Errorf(git.ErrNoCommit, "HEAD names no commit yet: commit a first version to compare with")
	case head == "":
		return ends{}, git.NoCommit(headRef)
	case found < 0 && baseRef == "":
		return ends{}, sentinel.Errorf(git.ErrNoCommit, "there is no origin/HEAD, main or master to compare with: name a base, as in --base REF")
	case found < 0:
		return ends{}, repo.NoBase(baseRef)
	}
	e := ends{head: head}
	if named := targets(); baseRef == "" && len(named) > 0 && found >= len(named) {
		e.ifEmpty = sentinel.Errorf(git.ErrNoCommit, "the target branch %s is not in this clone: fetch it, or name a base with --base REF", named[0])
	}
	if baseRef == "" && candidates[found] == remoteDefault && isOwnBranch(ctx, repo, bases[found:], head) {
		next := slices.IndexFunc(bases[found+1:], exists)
		found += 1 + next
		if next < 0 {
			e.ifEmpty = errOwnBranch
		}
	}
	e.baseRef, e.base = strings.TrimPrefix(strings.TrimPrefix(candidates[found], "refs/remotes/"), "refs/heads/"), bases[found]
	return e, nil
}

// isOwnBranch reports whether origin/HEAD, the first of bases, is the branch that is being worked on. A clone
// of a checkout gets that. As a base it would hide all that the branch has committed.
func isOwnBranch(ctx context.Context, repo *git.Repo, bases []git.ID, head git.ID) bool {
	if slices.Contains(bases[1:], bases[0]) {
		return false
	}
	target, err := repo.Line(ctx, "symbolic-ref", "--quiet", remoteDefault)
	branch := strings.TrimPrefix(target, remoteBranches)
	if err != nil || slices.Contains(trunkNames, branch) {
		return false
	}
	current, _ := repo.Line(ctx, "symbolic-ref", "--quiet", "HEAD") // a detached HEAD names none
	return bases[0] == head || current == "refs/heads/"+branch
}

var errOwnBranch = errors.New("origin/HEAD is this very branch, and there is no main or master to compare with: " +
	"fetch the branch that it is to be merged into, and name it with --base REF")
