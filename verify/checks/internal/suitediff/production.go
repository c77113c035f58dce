package suitediff

import (
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/verify"
	"github.com/nomarmy/nomarmy/verify/checks/internal/source"
	"github.com/nomarmy/nomarmy/verify/checks/internal/suite"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// production answers what the rest of the change says about an edit to a test. It works each answer out on first use.
type production struct {
	*comparison
	files     []*verify.File
	listed    bool
	additions set
	reach     *reach
	explained map[*suite.Unit]bool
	vanished  *vanished
}

func (p *production) added() set {
	if p.additions == nil {
		p.additions = set{}
		for _, f := range p.change.Files {
			p.additions[f.Path] = f.Status == verify.Added
		}
	}
	return p.additions
}

// edits lists the changed files that can alter what a test sees, beside tests and their expectations.
func (p *production) edits() []*verify.File {
	if !p.listed {
		p.listed = true
		for _, f := range p.change.Files {
			if p.altersBehaviour(f) {
				p.files = append(p.files, f)
			}
		}
	}
	return p.files
}

// dependencyFiles are the settings whose change can change a result.
const dependencyFiles = "lock go.mod go.sum requirements pom.xml build.gradle package.json pyproject.toml cargo.toml gemfile composer.json " +
	"setup.py .env"

func (p *production) altersBehaviour(f *verify.File) bool {
	switch f.Role {
	case verify.Documentation:
		return false
	case verify.Configuration:
		return source.Holds(strings.ToLower(path.Base(f.Path)), dependencyFiles)
	case verify.Test:
		return false
	}
	before, after := f.Old.Facts(p.ctx), f.New.Facts(p.ctx)
	if before == nil || after == nil || f.Status == verify.Renamed {
		return f.Status != verify.Renamed || verify.Classify(f.Old.Path) != verify.Test
	}
	return editsCode(before, after)
}

func editsCode(before, after *syntax.File) bool {
	return after == nil || !slices.Equal(statements(before), statements(after))
}

// statements gives a file's production code without its layout, comments and docstrings.
func statements(facts *syntax.File) (tokens []string) {
	var visit func(n *syntax.Node)
	visit = func(n *syntax.Node) {
		if n.Is(syntax.Class, syntax.Function) && facts.InTestOnly(n.Span) || n.IsDocstring() {
			return
		}
		if !n.Is(syntax.Class, syntax.Function, syntax.Block) {
			tokens = append(tokens, n.Canonical())
			return
		}
		for _, c := range n.Children {
			visit(c)
		}
	}
	visit(facts.Root)
	return tokens
}

// explains reports whether the change alters code or data that a test may reach.
func (p *production) explains(u *suite.Unit) bool {
	if _, known := p.explained[u]; !known {
		p.explained[u] = p.reaches(u)
	}
	return p.explained[u]
}

func (p *production) reaches(u *suite.Unit) bool {
	if len(p.edits()) > 0 && setOf(u.File.Summarize(u.Body).Names).hasAny(indirect) {
		return true
	}
	if slices.ContainsFunc(limited(p.edits()), func(f *verify.File) bool {
		return f.Path == u.File.Path || strings.ToLower(stem(f.Path)) == subjectStem(u.File.Path)
	}) {
		return true
	}
	if p.reach == nil {
		p.reach = p.traceReach()
	}
	if p.reach.fixtures.hasAny(slices.Collect(wordsOf(u.Node.Text()))) {
		return true
	}
	literals := u.File.Summarize(u.Body).Literals
	if slices.ContainsFunc(literals, func(l string) bool { return slices.Contains(p.reach.documents, path.Base(l)) }) {
		return true
	}
	if len(p.edits()) == 0 {
		return p.reach.packages[path.Dir(u.File.Path)]
	}
	return p.reach.everywhere || p.reach.files[u.File.Path] || p.reach.packages[path.Dir(u.File.Path)]
}

// indirect are the names by which a test reaches code that it does not import.
var indirect = strings.Fields("client app server request response page browser visit get post put patch subprocess exec execSync spawn Command " +
	"run render mockMvc call")

func stem(file string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(path.Base(file), "."), ".")
	return name
}

// subjectStem gives "cart" for test_cart.py, cart.test.ts and CartTest.java.
func subjectStem(file string) string {
	name := strings.TrimPrefix(strings.ToLower(stem(file)), "test_")
	for _, suffix := range []string{"_test", "_tests", "_spec", "test", "tests"} {
		name = strings.TrimSuffix(name, suffix)
	}
	return name
}
