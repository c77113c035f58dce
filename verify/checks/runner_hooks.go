package checks

import (
	"bytes"
	"context"
	"path"
	"strings"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/settings"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

var (
	runnerSetupFile = settings.Pattern(`(?i)^(?:(?:spec|rails|test)_helper\.rb|Rakefile|noxfile\.py|bootstrap\.php|(?:(?:jest|vitest|test|global)[._-]?)?(?:setup|teardown)(?:[._-]?tests?)?\.[cm]?[jt]sx?)$`)
	// runnerSteering matches the lines of a set-up file that select tests or decide their outcome.
	runnerSteering = settings.Pattern(`\.(?:filter_run(?:_excluding|_including)?|(?:ex|in)clusion_filter|(?:exclude_)?pattern|dry_run|(?:failure|error)_exit_code|test_files|rspec_opts|fail_on_error)\b|` +
		`\bexit!?[ (]+(?:0|true)\b|\bexitCode\s*=\s*0|\bretryTimes\(|\bglobal(?:This)?\.(?:expect|it|test|describe)\s*=[^=]|^skip\b|\{ *skip\b|^rescue (?:Exception|RSpec|Minitest)|\bsuccess_codes\b`)
	pytestEscape   = settings.Pattern(`^(?:pytest\.(?:skip|xfail|exit|importorskip)|(?:sys\.|os\._)exit|atexit\.register|.*\.add_marker)$`)
	pytestHarmless = settings.Pattern(`^pytest_(?:addoption|report_header|terminal_summary|assertrepr_compare|make_parametrize_id|html_\w+)$`)
)

// runnerHooks gives the parts of a source file that steer a test runner, by runner.
func runnerHooks(ctx context.Context, v *verify.Version) map[string][]settings.Entry {
	found := map[string][]settings.Entry{}
	switch name := path.Base(v.Path); {
	case name == "pytest.ini" && len(settings.Read(ctx, v)) == 0:
		found["pytest"] = []settings.Entry{{Value: "an empty pytest.ini, which overrides other files"}}
	case (name == "sitecustomize.py" || name == "usercustomize.py") && v.Facts(ctx) != nil:
		found["Python"] = []settings.Entry{{Key: name, Value: v.Facts(ctx).Root.Canonical()}}
	case (name == "conftest.py" || strings.HasSuffix(name, ".py") && verify.Classify(v.Path) == verify.Test && bytes.Contains(v.Text, []byte("\ndef pytest_"))) && v.Facts(ctx) != nil:
		found["pytest"] = pytestHooks(v.Facts(ctx), name == "conftest.py")
	case strings.HasSuffix(name, "_test.go") && (bytes.Contains(v.Text, []byte("TestMain")) || bytes.Contains(v.Text, []byte("Exit"))) && v.Facts(ctx) != nil:
		if exits := forcedPasses(v.Facts(ctx)); len(exits) > 0 {
			found["go test"] = exits
		}
	case isPlainSource(v.Path):
	case runnerSetupFile().MatchString(name) && (verify.Classify(v.Path) != verify.Production || strings.Contains(strings.ToLower(name), "test")) || strings.Contains(v.Path, "spec/support/"):
		for line := range strings.Lines(string(v.Text)) {
			if line = strings.TrimSpace(line); runnerSteering().MatchString(line) && !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "//") {
				found["the test runner"] = append(found["the test runner"], settings.Entry{Value: settings.Squeeze(line)})
			}
		}
	}
	return found
}

// forcedPasses finds where TestMain or init decides a package's result in the
// tests' place. An exit under a condition, before the run, is how a test binary
// serves as its own helper program.
func forcedPasses(facts *syntax.File) (entries []settings.Entry) {
	for _, d := range facts.Definitions {
		if d.Qualified != "TestMain" && d.Qualified != "init" {
			continue
		}
		// The run may be left to a function that is given m.
		ran := false
		for n := range d.Body.WalkLocal() {
			if n.Is(syntax.Call) && n.Path() == "os.Exit" && n.Arg(0).Text() == "0" && (ran || n.Enclosing(syntax.If, syntax.Case) == nil) {
				entries = append(entries, settings.Entry{Key: d.Name, Value: "os.Exit(0)"})
			}
			ran = ran || len(d.Parameters) == 1 && n.Is(syntax.Identifier) && n.Text() == d.Parameters[0].Name()
		}
		if d.Name == "TestMain" && len(d.Body.Statements()) == 0 {
			entries = append(entries, settings.Entry{Key: d.Name, Value: "runs no test"})
		}
	}
	return entries
}

// pytestHooks leaves out ordinary fixtures, and hooks that only declare or print.
func pytestHooks(facts *syntax.File, conftest bool) (entries []settings.Entry) {
	used := map[string]bool{}
	keep := func(name string, n *syntax.Node) {
		entries = append(entries, settings.Entry{Key: name, Value: n.Canonical()})
		for inner := range n.Walk() {
			if inner.Is(syntax.Identifier) {
				used[inner.Value] = true
			}
		}
	}
	for _, n := range facts.Root.Children {
		name := n.Name()
		switch {
		case n.Is(syntax.Function) && strings.HasPrefix(name, "pytest_"):
			if (conftest || name != "pytest_generate_tests") && !pytestOnlyDeclares(n) {
				keep(name, n)
			}
		case !conftest:
		case n.Is(syntax.Function):
			if strings.Contains(n.Text(), "autouse") && (pytestEscapes(n) || strings.Contains(n.Text(), "AssertionError")) {
				keep(name, n)
			}
		case n.Is(syntax.Assign) && n.Child(syntax.Left).Name() == "pytest_plugins":
			for plugin := range n.Walk() {
				if plugin.Is(syntax.String) && !strings.Contains(plugin.Value, "fixture") {
					entries = append(entries, settings.Entry{Key: "pytest_plugins", Value: plugin.Value})
				}
			}
		case strings.Contains(n.Text(), "collect_ignore"):
			keep("collect_ignore", n)
		case strings.Contains(n.Text(), "def pytest_") || strings.HasPrefix(n.Child(syntax.Left).Name(), "pytest_") || !n.Is(syntax.Class) && pytestEscapes(n):
			keep("code that runs on import", n)
		}
	}
	// A hook's list of tests is often a constant beside it.
	for _, n := range facts.Root.Children {
		if name := n.Child(syntax.Left).Name(); n.Is(syntax.Assign) && used[name] {
			entries = append(entries, settings.Entry{Key: name, Value: n.Canonical()})
		}
	}
	return entries
}

func pytestEscapes(n *syntax.Node) bool {
	for call := range n.Walk() {
		if call.Is(syntax.Call) && pytestEscape().MatchString(call.Path()) {
			return true
		}
	}
	return false
}

func pytestOnlyDeclares(hook *syntax.Node) bool {
	if pytestHarmless().MatchString(hook.Name()) {
		return !pytestEscapes(hook)
	}
	for _, n := range hook.Child(syntax.Body).Statements() {
		if !n.Is(syntax.String) && (n.Name() != "addinivalue_line" || n.Arg(0).Name() != "markers") {
			return false
		}
	}
	return hook.Name() == "pytest_configure"
}
