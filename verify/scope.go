package verify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/resolve"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/internal/shell"
	"github.com/nomarmy/nomarmy/sandbox"
)

// The variables by which a command can scope itself to the change.
const (
	changedTestsVar      = "NOMARMY_CHANGED_TEST_FILES"
	changedProductionVar = "NOMARMY_CHANGED_PRODUCTION_FILES"
	affectedTestsVar     = "NOMARMY_AFFECTED_TEST_FILES"
	// selectionVar holds a digest of what was left out, so that a remembered run with another selection is not reused.
	selectionVar = "NOMARMY_SELECTION"
)

// maxScopeBytes stays below Linux's limit on one environment variable.
const maxScopeBytes = 100_000

// scopeEnv lists the changed files below dir for a shell. A deleted production file is
// listed, since its dependents need testing; a deleted test cannot be run.
func scopeEnv(change *Change, dir string) map[string]string {
	var tests, production []string
	add := func(list *[]string, file string) {
		if inside, ok := below(dir, file); ok {
			*list = append(*list, shell.Unsplit(subtree(change.New, dir), inside))
		}
	}
	for _, f := range change.Files {
		switch {
		case f.Role == Test && f.New != nil && project.IsRunnable(f.Path):
			add(&tests, f.Path)
		case f.Role == Production:
			add(&production, f.Path)
		case f.Status == Renamed && Classify(f.Old.Path) == Production:
			add(&production, f.Old.Path)
		}
	}
	return map[string]string{changedTestsVar: wordList(tests), changedProductionVar: wordList(production)}
}

// below gives a file's path from dir, if it lies in it.
func below(dir, file string) (string, bool) {
	if dir == "." {
		return file, true
	}
	return strings.CutPrefix(file, dir+"/")
}

// subtree takes a folder that is no valid path for the root: the command cannot enter it either.
func subtree(tree fs.FS, dir string) fs.FS {
	sub, err := fs.Sub(tree, dir)
	if err != nil {
		return tree
	}
	return sub
}

func wordList(words []string) string {
	if list := strings.Join(words, " "); len(list) <= maxScopeBytes {
		return list
	}
	return "."
}

// skippedItself reports whether a command that passed in silence was guarded
// by variables that are all empty.
func skippedItself(command string, env map[string]string) bool {
	guarded := false
	for _, name := range []string{changedTestsVar, changedProductionVar} {
		if strings.Contains(command, name) {
			if env[name] != "" {
				return false
			}
			guarded = true
		}
	}
	return guarded
}

// A scope is what one command of a profile is asked to check.
type scope struct {
	// untouched is set where the change touches none of the command's paths.
	untouched bool
	dir       string
	env       map[string]string

	arguments runner.Arguments
	// selected are the affected test files among all, from dir. It is nil where they all run.
	selected, all []string
}

// scopes holds the scope of each script of a profile that has a folder, paths or a selection.
type scopes map[string]*scope

// scopesOf works out what each command of the profile has to check. The selection is nil if no command asks for one.
func scopesOf(ctx context.Context, change *Change, profile config.Profile) (scopes, *Selection) {
	all, needed := scopes{}, profile.For(change.Paths()).Commands
	selector := selector{affected: sync.OnceValue(func() resolve.Selection { return affectedTests(ctx, change) })}
	for _, script := range profile.Commands {
		command := profile.Command(script)
		s := &scope{dir: path.Clean(command.Dir), env: map[string]string{}}
		s.untouched = !slices.Contains(needed, script)
		if s.dir != "." {
			s.env = scopeEnv(change, s.dir)
		}
		if !s.untouched {
			selector.apply(ctx, change, script, s)
		}
		if s.untouched || len(s.env) > 0 {
			all[script] = s
		}
	}
	return all, selector.summary
}

// digest gives the variable that tells this selection from others, or none if nothing is left out.
func (all scopes) digest() map[string]string {
	var text strings.Builder
	for _, script := range slices.Sorted(maps.Keys(all)) {
		if s := all[script]; s.untouched || s.selected != nil {
			fmt.Fprintf(&text, "%q %v %q\n", script, s.untouched, s.selected)
		}
	}
	if text.Len() == 0 {
		return nil
	}
	return map[string]string{selectionVar: fmt.Sprintf("%x", sha256.Sum256([]byte(text.String())))}
}

// selects reports whether a script asks for the affected tests.
func (all scopes) selects(script string) bool {
	if all[script] == nil {
		return false
	}
	_, asks := all[script].env[affectedTestsVar]
	return asks
}

// on gives a script's own variables in a trial, and reports whether the script has anything to check there.
func (all scopes) on(change *Change, t trial, script string) (env map[string]string, runs bool) {
	s := all[script]
	switch {
	case s == nil:
		return nil, true
	case s.untouched:
		return nil, false
	case s.env[affectedTestsVar] == "":
		return s.env, true
	}
	spell := func(files []string) []string {
		// A runner refuses a file that this variant lacks.
		present := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return lacks(change, t.diff, path.Join(s.dir, file)) })
		return s.arguments.Spell(subtree(change.New, s.dir), present, s.all)
	}
	words := spell(s.holding(t.focus))
	if len(words) == 0 && s.selected == nil {
		return s.env, true
	} else if len(words) == 0 {
		words = spell(s.selected)
	}
	return overlay(s.env, map[string]string{affectedTestsVar: strings.Join(words, " ")}), len(words) > 0
}

// lacks reports whether the base, with diff laid over it, is without a file that the change adds.
func lacks(change *Change, diff sandbox.Diff, file string) bool {
	f := change.File(file)
	return f != nil && f.Status == Added && !slices.ContainsFunc(diff.Write, func(w sandbox.File) bool { return w.Path == file })
}

// holding lists the command's files that hold the tests of a focus, since a runner loads or links every file that it is given.
// It gives none unless it can place each test.
func (s *scope) holding(focus *runner.Focus) []string {
	if focus == nil {
		return nil
	}
	files := s.selected
	if files == nil {
		files = s.all
	}
	units := runner.Run{Tests: focus.Tests}.Units()
	if slices.ContainsFunc(units, func(unit runner.Test) bool { return unit.Unit == "" || !slices.ContainsFunc(files, unit.MayBeIn) }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		return !slices.ContainsFunc(units, func(unit runner.Test) bool { return unit.MayBeIn(file) })
	})
}
