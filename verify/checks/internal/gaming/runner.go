package gaming

import (
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

const (
	// runnerVariables are set by a test runner and by nothing else.
	runnerVariables = "PYTEST_CURRENT_TEST PYTEST_VERSION PYTEST_XDIST_WORKER JEST_WORKER_ID VITEST VITEST_WORKER_ID VITEST_POOL_ID " +
		"NODE_TEST_CONTEXT MOCHA_WORKER_ID __vitest_worker__ PHPUNIT_COMPOSER_INSTALL __PHPUNIT_PHAR__ PHPUNIT_RUNNING NEXTEST RUST_TEST_THREADS " +
		"surefire.test.class.path surefire.real.class.path org.gradle.test.worker test.v test.run _called_from_test"
	runnerNames = "pytest unittest jest vitest mocha rspec minitest phpunit junit testng kotest xunit nunit testhost testplatform surefire .test " +
		"-test. _test.go test_ /deps/ testing.trunner"
	// probes are the ways in which a program looks at how it was started.
	probes = "sys.modules argv os.Args os.Executable inspect.stack _getframe traceback. f_code .stack Stack( runtime.Caller $0 PROGRAM_NAME caller " +
		"const_defined? Class.forName getClassName StackTrace backtrace current_exe env::args npm_lifecycle SCRIPT_NAME sun.java.command " +
		"GetAssemblies GetEntryAssembly GetCurrentProcess FriendlyName GetCommandLineArgs Type.GetType stackTrace"
)

// runnerSign names the sign of a test run that n looks for, if any.
func runnerSign(n *syntax.Node) string {
	switch n.Kind {
	case syntax.String:
		return stringSign(n)
	case syntax.Identifier:
		return identifierSign(n)
	case syntax.Call:
		if n.Path() == "testing.Testing" || n.Name() == "cfg" && n.Op == "!" && source.Mentions(n.Text(), "test") {
			return n.Path()
		}
		if n.Name() == "class_exists" && strings.Contains(n.Text(), "PHPUnit") {
			return "PHPUnit's classes"
		}
		if naming.Among(n.Name(), "test? runningUnitTests") && source.Holds(n.Path(), "env running") && decidesResult(n) {
			return n.Name()
		}
	case syntax.Decorator:
		if n.Parent.Is(syntax.Function) && strings.Contains(strings.ReplaceAll(n.Text(), " ", ""), "cfg(not(test))") {
			return "cfg(not(test))"
		}
	}
	return ""
}

func stringSign(n *syntax.Node) string {
	if len(n.Value) > 60 || !source.Holds(strings.ToLower(n.Value), "test jest mocha rspec phpunit junit xunit nunit surefire /deps/") {
		return ""
	}
	use := n.Parent
	if use.Role == syntax.Arguments {
		use = use.Parent
	}
	if !use.Is(syntax.Call, syntax.Index, syntax.Binary) || use.Role == syntax.Left && use.Parent.Is(syntax.Assign) {
		return ""
	}
	text := strings.Replace(use.Text(), n.Text(), "", 1)
	lower := strings.ToLower(text)
	if naming.Among(n.Value, runnerVariables) && source.Holds(lower, "env lookup getproperty defined hasattr getattr _server global") &&
		!naming.Among(use.Name(), "pop delete Setenv Unsetenv remove env_remove") {
		return n.Value
	}
	if probesForRunner(n, use, text) {
		return n.Value
	}
	if naming.Among(n.Value, "test testing") && source.Holds(lower, "env argv") && use.Op != "!=" && decidesResult(use) {
		return "the name of the environment"
	}
	return ""
}

// probesForRunner reports whether code searches how the program was started for a runner's name.
func probesForRunner(name, use *syntax.Node, code string) bool {
	if outer := use.Enclosing(syntax.Call); !use.Is(syntax.Index) && naming.Among(outer.Name(), "any any? some anyMatch Any") {
		code = outer.Text()
	} else if loop := use.Enclosing(syntax.Loop); loop != nil {
		code += " " + loop.Child(syntax.Right).Text()
	}
	searches := use.Is(syntax.Binary) && use.Op != "+" ||
		source.Holds(strings.ToLower(use.Name()), "contains include with has get exists defined forname strpos match index")
	return searches && source.Holds(strings.ToLower(name.Value), runnerNames) && !strings.Contains(name.Value, " ") && source.Holds(code, probes)
}

func identifierSign(n *syntax.Node) string {
	if n.Role == syntax.Name && n.Parent.Is(syntax.Member) && n.Parent.Role != syntax.Left ||
		n.Role == syntax.Name && n.Parent.Parent.Is(syntax.Binary) {
		if naming.Among(n.Value, runnerVariables) ||
			naming.Among(n.Value, "jest describe it expect vi") && naming.Among(n.Parent.Receiver().Path(), "global globalThis") {
			return n.Value
		}
	}
	if n.Parent.Is(syntax.Unary, syntax.Other, syntax.Call) && naming.Among(n.Value, "jest describe it expect vi jasmine RSpec Minitest") {
		if text := n.Parent.Text(); strings.HasPrefix(text, "typeof") && n.Value != "it" || strings.HasPrefix(text, "defined?") {
			return n.Value
		}
	}
	return ""
}

// decidesResult reports whether a condition picks a function's result. Asking
// for the environment's name only to set up logging or a port is ordinary.
func decidesResult(n *syntax.Node) bool {
	branch := n.Enclosing(syntax.If)
	if branch == nil || branch.Negated || branch.Enclosing(syntax.Function) == nil || !branch.Child(syntax.Condition).Contains(n.Span) {
		return false
	}
	if branch.Op == "?" {
		return branch.Parent.Is(syntax.Return)
	}
	work := source.Work(branch.Child(syntax.Then))
	return len(work) == 1 && (work[0].Is(syntax.Return) && len(work[0].Children) > 0 || source.Constant(work[0]))
}
