package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/nomarmy/nomarmy/cmd/nomarmy/cli"
	"github.com/nomarmy/nomarmy/verify"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"nomarmy": main, "ours": func() { os.Exit(cli.Main(noNotes)) }})
}

// noNotes stands for a team's own check.
var noNotes = verify.Check{
	Name:  "no-notes",
	Kinds: []verify.KindInfo{{Kind: "notes-kept", Level: verify.Review, Why: "Notes belong in the wiki.", Remedy: "Move them."}},
	Run: func(_ context.Context, change *verify.Change) (findings []verify.Finding, _ error) {
		for _, file := range change.Files {
			if file.New != nil && file.New.Path == "docs/meeting.md" {
				findings = append(findings, verify.Finding{Kind: "notes-kept", Level: verify.Review, Path: file.New.Path, Message: "notes"})
			}
		}
		return findings, nil
	},
}

// Each script starts in $WORK/repo, where its repo/ files are committed to main.
// "exits N ARG..." runs nomarmy and wants that status; $TOKEN is a fake credential.
// [mounts] holds where a script may have a mount namespace.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, isolated(filepath.Join(env.WorkDir, "home"))...)
			env.Cd = filepath.Join(env.WorkDir, "repo")
			if err := os.MkdirAll(env.Cd, 0o755); err != nil {
				return err
			}
			git := exec.Command("sh", "-ec", "git init -qb main; git add -A; git commit -qm base --allow-empty")
			git.Dir, git.Env = env.Cd, env.Vars
			return git.Run()
		},
		Condition: func(name string) (bool, error) {
			if name != "mounts" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return os.Getenv("CI") == "true" || exec.Command("unshare", "-m", "true").Run() == nil, nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := 0
	err := ts.Exec("nomarmy", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != args[0] {
		ts.Fatalf("exit status %d, want %s", got, args[0])
	}
}
