package checks

import (
	"bytes"
	"context"
	"path"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/settings"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

var (
	runnerSetupFile = settings.Pattern(`(?i)^(?:(?:spec|rails|test)_helper\.rb|Rakefile|noxfile\.py|bootstrap\.php|(?:(?:jest|vitest|test|` +
		`global)[._-]?)?(?:setup|teardown)(?:[._-]?tests?)?\.[cm]?[jt]sx?)$`)
	// runnerSteering matches the lines of a set-up file that select tests or decide their outcome.
	runnerSteering = settings.Pattern(`\.(?:filter_run(?:_excluding|_including)?|(?:ex|in)clusion_filter|(?:exclude_)?pattern|dry_run|(?:failure|` +
		`error)_exit_code|test_files|rspec_opts|fail_on_error)\b|` +
		`\bexit!?[ (]+(?:0|true)\b|\bexitCode\s*=\s*0|\bretryTimes\(|\bglobal(?:This)?\.(?:expect|it|test|describe)\s*=[^=]|^skip\b|\{ *skip\b|` +
		`^rescue (?:Exception|RSpec|Minitest)|\bsuccess_codes\b`)
	pytestEscape   = settings.Pattern(`^(?:pytest\.(?:skip|xfail|exit|importorskip)|(?:sys\.|os\._)exit|atexit\.register|.*\.add_marker)$`)
	pytestHarmless = settings.Pattern(`^pytest_(?:addoption|report_header|terminal_summary|assertrepr_compare|make_parametrize_id|html_\w+)$`)
)

// runnerHooks gives the parts of a source file that steer a test runner, by runner.
func runnerHooks(ctx context.Context, v *verify.Version) map[string][]settings.Entry {
	found := map[string][]settings.Entry{}
	switch name := path.Base(v.Path); {
	case name == "pytest.ini" && len(settings.Read(ctx, v)) == 0:
		found["pytest"] = []settings.Entry{{Value: "an empty pytest.ini, which overrides other files"}}
	case naming.Among(name, "sitecustomize.py usercustomize.py") && v.Facts(ctx) != nil:
		found["Python"] = []settings.Entry{{Key: name, Value: v.Facts(ctx).Root.Canonical()}}
	case mayHoldPytestHooks(v) && v.Facts(ctx) != nil:
		found["pytest"] = pytestHooks(v.Facts(ctx), name == "conftest.py")
	case strings.HasSuffix(name, "_test.go") && source.Holds(string(v.Text), "TestMain Exit") && v.Facts(ctx) != nil:
		if exits := forcedPasses(v.Facts(ctx)); len(exits) > 0 {
			found["go test"] = exits
		}
	case !isPlainSource(v.Path) && isSetupFile(v.Path):
		for line := range source.Lines(v.Text) {
			text := strings.TrimSpace(string(line.Text))
			if runnerSteering().MatchString(text) && source.CommentOn(line.Text) == "" {
				found["the test runner"] = append(found["the test runner"], settings.Entry{Value: settings.Squeeze(text)})
			}
		}
	}
	return found
}

func mayHoldPytestHooks(v *verify.Version) bool {
	return path.Base(v.Path) == "conftest.py" ||
		path.Ext(v.Path) == ".py" && verify.Classify(v.Path) == verify.Test && bytes.Contains(v.Text, []byte("\ndef pytest_"))
}

func isSetupFile(file string) bool {
	name := path.Base(file)
	return strings.Contains(file, "spec/support/") ||
		runnerSetupFile().MatchString(name) && (verify.Classify(file) != verify.Production || strings.Contains(strings.ToLower(name), "test"))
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
	for _, n := range facts.Root.Children {
		if conftest && n.Is(syntax.Assign) && n.Child(syntax.Left).Name() == "pytest_plugins" {
			entries = append(entries, pytestPlugins(n)...)
		} else if name := pytestHookName(n, conftest); name != "" {
			entries = append(entries, settings.Entry{Key: name, Value: n.Canonical()})
			for inner := range n.Walk() {
				used[inner.Value] = used[inner.Value] || inner.Is(syntax.Identifier)
			}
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

// pytestHookName names a top-level statement that steers pytest, and gives "" for any other.
func pytestHookName(n *syntax.Node, conftest bool) string {
	switch name, code := n.Name(), n.Text(); {
	case n.Is(syntax.Function) && strings.HasPrefix(name, "pytest_"):
		if (conftest || name != "pytest_generate_tests") && !pytestOnlyDeclares(n) {
			return name
		}
	case !conftest:
	case n.Is(syntax.Function):
		if strings.Contains(code, "autouse") && (pytestEscapes(n) || strings.Contains(code, "AssertionError")) {
			return name
		}
	case strings.Contains(code, "collect_ignore"):
		return "collect_ignore"
	case strings.Contains(code, "def pytest_"), strings.HasPrefix(n.Child(syntax.Left).Name(), "pytest_"), !n.Is(syntax.Class) && pytestEscapes(n):
		return "code that runs on import"
	}
	return ""
}

func pytestPlugins(list *syntax.Node) (entries []settings.Entry) {
	for plugin := range list.Walk() {
		if plugin.Is(syntax.String) && !strings.Contains(plugin.Value, "fixture") {
			entries = append(entries, settings.Entry{Key: "pytest_plugins", Value: plugin.Value})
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
