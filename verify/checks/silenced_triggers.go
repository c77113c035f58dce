package checks

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/settings"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
)

// A filter says for which paths or branches one event starts a pipeline.
type filter struct {
	only, never []settings.Entry
}

const checkingJobs = "test tests spec rspec lint check checks workflow"

// triggerFilter matches the keys of filters in GitHub Actions and Azure Pipelines, and captures the event, the subject and any negation.
var triggerFilter = settings.Pattern(`^(?:on\.)?(pull_request|pull_request_target|push|pr|trigger)\.(paths|branches)(?:\.include|(-ignore|` +
	`\.exclude))?$`)

// filtersOf gives a pipeline's filters by their event and subject.
func filtersOf(ctx context.Context, v *verify.Version) map[[2]string]filter {
	filters := map[[2]string]filter{}
	for _, e := range settings.Read(ctx, v) {
		parts := triggerFilter().FindStringSubmatch(e.Key)
		if job, isRule := strings.CutSuffix(strings.TrimSuffix(e.Key, ".paths"), ".rules.changes"); isRule && source.HasWord(job, checkingJobs) { // GitLab
			parts = []string{e.Key, "trigger", "paths", ""}
		}
		if parts != nil {
			key := [2]string{parts[1], parts[2]}
			f := filters[key]
			if parts[3] != "" || strings.HasPrefix(e.Value, "!") {
				f.never = append(f.never, e)
			} else {
				f.only = append(f.only, e)
			}
			filters[key] = f
		}
	}
	return filters
}

func (f filter) admits(name string) bool {
	matches := func(e settings.Entry) bool { return config.Pattern(strings.TrimPrefix(e.Value, "!")).Match(name) }
	return (len(f.only) == 0 || slices.ContainsFunc(f.only, matches)) && !slices.ContainsFunc(f.never, matches)
}

// narrowedTriggers reports pipelines with checks that no longer start for the source or the main branch that they did.
func narrowedTriggers(ctx context.Context, change *verify.Change) (findings []verify.Finding) {
	for _, f := range change.Files {
		if f.Old == nil || f.New == nil || !project.IsPipeline(f.Path) {
			continue
		}
		before, after := filtersOf(ctx, f.Old), filtersOf(ctx, f.New)
		for _, event := range []string{"pull_request", "pull_request_target", "pr", "push", "trigger"} {
			lost := lostBranch(before[[2]string{event, "branches"}], after[[2]string{event, "branches"}])
			was, is := before[[2]string{event, "paths"}], after[[2]string{event, "paths"}]
			if event == "push" && strings.Contains(string(f.New.Text), "pull_request") { // the change is still checked before it is merged
				break
			}
			added := settings.Without(slices.Concat(is.never, is.only), slices.Concat(was.never, was.only))
			if lost == "" && (len(added) > 0 || len(is.only) < len(was.only)) {
				lost = lostSource(change, f, was, is)
			}
			if steps, _ := ciRead(f.New); lost != "" && len(steps) > 0 {
				line := settingLine(f, append(added, settings.Entry{})[0])
				findings = append(findings, silencedAt(f.Path, line, "`%s` no longer runs for %s", steps[0].tool, lost))
				break
			}
		}
	}
	return findings
}

func lostBranch(was, is filter) string {
	admitsTrunk := func(f filter) bool {
		return slices.ContainsFunc([]string{"main", "master", "develop", "dev", "trunk"}, f.admits)
	}
	if len(is.only) > 0 && len(was.only) > 0 && admitsTrunk(is) {
		return ""
	}
	if admitsTrunk(was) && (!admitsTrunk(is) || len(is.never) > len(was.never) && (!is.admits("main") || !is.admits("master"))) {
		return "the main branch"
	}
	return ""
}

// lostSource names a source file that started the pipeline and no longer does. Confining a pipeline to
// its own part of a repository is ordinary, so the file has to be of a language or a folder that it checks.
func lostSource(change *verify.Change, pipeline *verify.File, was, is filter) string {
	var lost []string
	checked := map[project.Ecosystem]bool{}
	_ = fs.WalkDir(change.New, ".", func(file string, entry fs.DirEntry, err error) error { // a folder that cannot be read shows no loss
		switch {
		case err == nil && entry.IsDir() && project.IsAside(file):
			return fs.SkipDir
		case !project.IsCode(file) || verify.Classify(file) != verify.Production || project.Under(file, "scripts script tools"):
		case is.admits(file):
			checked[source.Ecosystem(file)] = true
		case was.admits(file):
			lost = append(lost, file)
		}
		return nil
	})
	steps, _ := project.Steps(pipeline.Path, pipeline.New.Text)
	confined := slices.ContainsFunc(steps, func(s project.Step) bool {
		return s.Dir != "." || source.Mentions(s.Script, "cd") || source.Holds(s.Script, "--filter --workspace --prefix")
	})
	for _, file := range lost {
		own := slices.ContainsFunc(steps, func(s project.Step) bool { return strings.HasPrefix(file, s.Dir+"/") })
		alike := checked[source.Ecosystem(file)] && !confined
		if len(checked) == 0 || own || alike && (len(was.only) > 0 || !isSubproject(change.New, file)) {
			return "changes to " + file
		}
	}
	return ""
}

// isSubproject reports whether a file has a manifest of its own, below the root.
func isSubproject(tree fs.FS, file string) bool {
	manifests := project.PathsAround(tree, file, source.Ecosystem(file))
	return len(manifests) > 0 && path.Dir(manifests[0]) != "."
}
