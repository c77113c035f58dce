// Package sandboxtest is the conformance suite of [sandbox.Backend].
//
// Its scripts need sh, bash, coreutils, grep and perl, which a minimal Debian has.
package sandboxtest

import (
	"io/fs"
	"testing"

	"github.com/nomarmy/nomarmy/sandbox"
)

// Run tests all that the interfaces of package sandbox promise. It sets
// environment variables, so t must not be parallel.
func Run(t *testing.T, backend sandbox.Backend) {
	t.Helper()
	RunBehaviour(t, backend)
	newSuite(t, backend).run(t, append(isolationCases(), secretCases()...))
	newSuite(t, backend).run(t, []testCase{{"LikeAMachine", suite.likeAMachine}, {"InstallNetwork", suite.installNetwork}})
}

// RunBehaviour is the part of [Run] that holds without isolation.
func RunBehaviour(t *testing.T, backend sandbox.Backend) {
	t.Helper()
	s := newSuite(t, backend)
	s.run(t, commandCases())
	s.run(t, treeCases())
	s.run(t, recipeCases())
}

type suite struct {
	backend sandbox.Backend
	// plain is the environment of the empty recipe.
	plain sandbox.Environment
}

type testCase struct {
	name string
	run  func(suite, *testing.T)
}

func newSuite(t *testing.T, backend sandbox.Backend) suite {
	t.Helper()
	s := suite{backend: backend}
	s.plain = s.prepare(t, sandbox.Recipe{})
	return s
}

func (s suite) run(t *testing.T, cases []testCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.run(s, t) })
	}
}

func (s suite) prepare(t *testing.T, recipe sandbox.Recipe) sandbox.Environment {
	t.Helper()
	env, err := s.backend.Prepare(t.Context(), recipe)
	if err != nil {
		t.Fatalf("Prepare: %v", err)
	}
	return env
}

func project() Files {
	return Files{
		Text("a.txt", "a"),
		Text("src/b.txt", "b"),
		Text("src/deep/c.txt", "c"),
		{Path: "run.sh", Mode: 0o755, Data: []byte("#!/bin/sh\necho ran\n")},
		{Path: "link", Mode: fs.ModeSymlink, Data: []byte("src/b.txt")},
		{Path: "module", Mode: fs.ModeDir},
	}
}

// start starts a sandbox that ends with the test. Its base defaults to project.
func start(t *testing.T, env sandbox.Environment, spec sandbox.Spec) sandbox.Sandbox {
	t.Helper()
	if spec.Base == nil {
		spec.Base = project()
	}
	box, err := env.Start(t.Context(), spec)
	if err != nil {
		t.Fatalf("Start: %v", err)
	}
	t.Cleanup(func() {
		if err := box.Close(); err != nil {
			t.Errorf("Close: %v", err)
		}
	})
	return box
}

func execute(t *testing.T, box sandbox.Sandbox, command sandbox.Command) sandbox.Result {
	t.Helper()
	result, err := box.Run(t.Context(), command)
	if err != nil {
		t.Fatalf("Run(%s): %v", command.Script, err)
	}
	return result
}

// expect runs a script under set -e, which has to pass and print exactly want.
func expect(t *testing.T, box sandbox.Sandbox, script, want string) {
	t.Helper()
	result := execute(t, box, sandbox.Command{Script: "set -e; " + script})
	if !result.Passed() || string(result.Output) != want {
		t.Errorf("%s\nexited %d and printed %q, want 0 and %q", script, result.ExitCode, result.Output, want)
	}
}
