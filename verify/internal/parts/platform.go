package parts

import (
	"cmp"
	"go/build/constraint"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// platformMarks stand in a condition on the system or on a version, or on how a script was started.
var platformMarks = []string{
	"sys.platform", "os.name", "platform.system", "platform.machine", "version_info", "python_implementation", "TYPE_CHECKING", "__main__",
	"ImportError", "ModuleNotFoundError", "LoadError", "process.platform", "process.version", "os.platform", "require.main", "typeof window",
	"typeof document", "runtime.GO", "runtime.Version", "cfg!(", "cfg(", "RUBY_", "win_platform", "$PROGRAM_NAME", "PHP_OS", "PHP_VERSION",
	"DIRECTORY_SEPARATOR", "java.version", "SDK_INT", "OperatingSystem.", "IsOSPlatform",
}

const (
	platformWords = "win32 winconsole darwin macos osx cygwin pypy py2"
	// platformNames count only as a whole name, since windows are also other things.
	platformNames = "windows win iswindows is_windows on_windows iswin is_win ismac is_mac"
	// attributesThatHold keep code in every sandbox.
	attributesThatHold = `#[cfg(unix)] #[cfg(not(windows))] #[cfg(target_os="linux")] #[cfg(target_family="unix")]`
	otherSystems       = "aix android darwin dragonfly freebsd illumos ios js netbsd openbsd plan9 solaris wasip1 windows zos"
	processors         = "386 amd64 arm arm64 loong64 mips mips64 mips64le mipsle ppc64 ppc64le riscv64 s390x wasm"
)

func namesPlatform(text string) bool {
	return hasWord(text, platformWords) || slices.ContainsFunc(names(text), func(name string) bool {
		return naming.Among(strings.ToLower(name),
			platformNames)
	})
}

// addGates finds the gates of the changed statements, and has them probed.
func (f *File) addGates() {
	for _, part := range f.Parts {
		for _, statement := range part.Statements {
			if statement.Gate = gateOf(statement.Node); statement.Gate != nil {
				f.Touched = append(f.Touched, statement.Gate)
			}
		}
	}
}

// gateOf returns the first statement of the innermost branch around n that depends on the system or on a version, or nil.
func gateOf(n *syntax.Node) *syntax.Node {
	for branch, around := n, n; around != nil; branch, around = around, around.Parent {
		if around.Is(syntax.Block) || !slices.ContainsFunc(around.Children, asksForPlatform) {
			continue
		}
		// The arms of a switch share a block.
		if around.Is(syntax.Switch) {
			branch = cmp.Or(n.Enclosing(syntax.Case), branch)
		}
		inside := statementsIn(branch, func(*syntax.Node) bool { return false })
		return append(inside, n)[0]
	}
	return nil
}

func asksForPlatform(c *syntax.Node) bool {
	if c.Role != syntax.Condition && !c.Is(syntax.Decorator) && (c.Role != syntax.Value || !c.Parent.Is(syntax.Switch)) {
		return false
	}
	if naming.Among(strings.Join(strings.Fields(c.Text()), ""), attributesThatHold) {
		return false
	}
	return slices.ContainsFunc(platformMarks, func(mark string) bool { return strings.Contains(c.Text(), mark) }) || namesPlatform(c.Text())
}

// ForOtherPlatform reports whether a file's path or its build constraint keeps it from running on this machine's Linux.
func ForOtherPlatform(file string, facts *syntax.File) bool {
	if !facts.Traits().Testing.BuildConstraints {
		return namesPlatform(file)
	}
	words := strings.Split(strings.TrimSuffix(path.Base(file), path.Ext(file)), "_")[1:]
	for i, word := range slices.Backward(words) {
		isProcessor := naming.Among(word, processors)
		if naming.Among(word, otherSystems) || isProcessor && word != runtime.GOARCH {
			return true
		}
		if !isProcessor || i < len(words)-1 {
			break
		}
	}
	holds := func(tag string) bool {
		return naming.Among(tag, "linux unix cgo gc "+runtime.GOARCH) || strings.HasPrefix(tag, "go1.")
	}
	return slices.ContainsFunc(facts.Comments, func(c *syntax.Node) bool {
		if len(facts.Root.Children) == 0 || c.Start > facts.Root.Children[0].Start {
			return false
		}
		expression, err := constraint.Parse(c.Text())
		return err == nil && !expression.Eval(holds)
	})
}
