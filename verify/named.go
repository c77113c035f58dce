package verify

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/nomarmy/nomarmy/config"
	"github.com/nomarmy/nomarmy/internal/naming"
	"github.com/nomarmy/nomarmy/internal/project"
	"github.com/nomarmy/nomarmy/internal/runner"
	"github.com/nomarmy/nomarmy/verify/syntax"
)

// A TestName is a test as its file declares it. An empty Name stands for the whole file.
type TestName struct {
	File string `json:"file"`
	Name string `json:"name,omitempty"`
}

// String gives the file, and the name if there is one.
func (n TestName) String() string { return strings.TrimSuffix(n.File+": "+n.Name, ": ") }

// A namedTest is a name looked up in a tree.
type namedTest struct {
	TestName
	source   *Version
	declared []declaredTest
	// opaque is true for a file whose tests we cannot list.
	opaque bool
}

func lookUpTest(ctx context.Context, tree fs.FS, name TestName) namedTest {
	found := namedTest{TestName: name}
	data, err := fs.ReadFile(tree, path.Clean(name.File))
	if err != nil {
		return found
	}
	found.source = NewVersion(path.Clean(name.File), 0o644, data)
	all := declaredIn(ctx, found.source)
	found.opaque = found.source.Facts(ctx) == nil
	for _, t := range all {
		if name.Name == "" || spells(name.Name, t) {
			found.declared = append(found.declared, declared(found.source.Path, t))
		}
	}
	return found
}

func (n namedTest) gone() bool {
	if n.opaque {
		prefix, _, _ := strings.Cut(n.Name, "${")
		return !strings.Contains(string(n.source.Text), prefix)
	}
	return n.source == nil || n.Name != "" && len(n.declared) == 0
}

// spells reports whether name is that of t or of a case of it, with or without its suites.
func spells(name string, t *syntax.Test) bool {
	forms := []string{t.Name}
	for _, separator := range []string{" > ", " ", "::", ".", "/"} {
		forms = append(forms, strings.Join(append(slices.Clone(t.Suites), t.Name), separator))
	}
	prefix, _, template := strings.Cut(name, "${")
	return slices.ContainsFunc(forms, func(form string) bool {
		fixed, _, computed := strings.Cut(strings.Trim(form, "`"), "${")
		return name == form || template && prefix != "" && strings.HasPrefix(fixed, prefix) ||
			computed && fixed != "" && strings.HasPrefix(name, fixed) || caseOf(name, form) != ""
	})
}

// caseOf returns the subtest or the parameters that name adds to a test's.
func caseOf(name, test string) string {
	if rest, ok := strings.CutPrefix(name, test); ok && strings.IndexAny(rest, "/[") == 0 {
		return rest
	}
	return ""
}

// results are those of a run that belong to the test.
func (n namedTest) results(run runner.Run) []runner.Test {
	tests := slices.DeleteFunc(slices.Clone(run.Tests), func(t runner.Test) bool {
		return !slices.ContainsFunc(n.declared, func(d declaredTest) bool { return d.ran(t) && n.wants(d, t) })
	})
	// Where a runner names packages, another may have a test of the same name.
	near := slices.DeleteFunc(slices.Clone(tests), func(t runner.Test) bool { return !strings.HasSuffix(t.Unit, "/"+path.Dir(n.File)) })
	if len(near) > 0 {
		return near
	}
	return tests
}

// mayBeNamesake reports whether the run's results under this name all seem to be of another file or package.
func (n namedTest) mayBeNamesake(run runner.Run) bool {
	results := n.results(run)
	return len(results) > 0 && !slices.ContainsFunc(results, func(t runner.Test) bool { return t.MayBeIn(n.source.Path) })
}

// ran is [declaredTest.is], for a result that does not name another file.
func (d declaredTest) ran(t runner.Test) bool {
	return d.is(t) && (!project.IsCode(t.Unit) || !t.Runner.Runs(t.Unit) || d.title.In(t.Unit))
}

// wants leaves out the other cases of a test, where the name is that of one.
func (n namedTest) wants(d declaredTest, t runner.Test) bool {
	if one := caseOf(n.Name, d.name); one != "" {
		return strings.Contains(t.Name+"/", strings.ReplaceAll(one, " ", "_")+"/") || strings.HasSuffix(t.Name, one)
	}
	return !strings.Contains(d.name, "${") || n.Name == "" || strings.Contains(n.Name, "${") || strings.HasSuffix(t.Name, n.Name)
}

// outcome is NotRun where the run does not show that the test ran, and Skipped where it shows that it did not.
func (n namedTest) outcome(run profileRun) Outcome {
	results := n.results(run.results)
	has := func(status runner.Status) bool {
		return slices.ContainsFunc(results, func(t runner.Test) bool { return t.Status == status })
	}
	inRanFile := func(d declaredTest) bool { return slices.ContainsFunc(run.results.Files, d.title.In) }
	switch {
	case slices.ContainsFunc(results, runner.Test.Failed):
		return Fail
	case has(runner.Passed):
		return Pass
	case has(runner.Skipped) || len(n.declared) > 0 && !slices.ContainsFunc(n.declared, declaredTest.enabled):
		return Skipped
	case slices.ContainsFunc(n.declared, inRanFile) && !run.results.Listed() && !run.results.Broken:
		return Pass // this runner names only files and failures
	}
	return NotRun
}

func (d declaredTest) enabled() bool {
	for t := d.source; t != nil; t = t.Parent {
		if slices.Contains(t.Modifiers, "skip") || slices.Contains(t.Modifiers, "todo") {
			return false
		}
	}
	return true
}

// fullName adds the suites only where the file has the name twice.
func (d declaredTest) fullName(all []declaredTest) TestName {
	if slices.ContainsFunc(all, func(other declaredTest) bool {
		return other.path == d.path && other.name == d.name && other.source != d.source
	}) {
		return TestName{d.path, strings.Join(append(slices.Clone(d.source.Suites), d.name), " > ")}
	}
	return TestName{d.path, d.name}
}

// Witnesses names the tests that stand for a change once it has run: those that it wrote, under TestsFirst,
// and else the frozen ones and those that its proof named.
func (p Plan) Witnesses(ctx context.Context, change *Change, proof *Regression) (names []TestName) {
	written := findOwnTests(ctx, change).written
	for _, d := range written {
		named := proof != nil && proof.Status == Proven && slices.ContainsFunc(proof.Tests, func(label string) bool { return labels(label, d) })
		if p.TestsFirst || named {
			names = append(names, d.fullName(written))
		}
	}
	for _, f := range change.Files {
		if p.TestsFirst && isOpaqueTest(ctx, f.New) {
			names = append(names, TestName{File: f.Path})
		}
	}
	unnamed := slices.DeleteFunc(slices.Clone(p.Frozen), func(name TestName) bool { return slices.Contains(names, name) })
	return append(names, unnamed...)
}

// labels reports whether a report's label holds the test's name as a whole.
func labels(label string, d declaredTest) bool {
	at := strings.LastIndex(label, d.title.Part())
	return at >= 0 && !d.title.Vague() && strings.IndexFunc(label[at+len(d.title.Part()):], inName) != 0
}

// isOpaqueTest is true for a test in a language that is not parsed, such as a shell script.
func isOpaqueTest(ctx context.Context, v *Version) bool {
	if v == nil || Classify(v.Path) != Test || project.IsFixture(v.Path) || v.Facts(ctx) != nil {
		return false
	}
	words := strings.FieldsFunc(strings.ToLower(path.Base(v.Path)), func(r rune) bool { return r < 'a' || r > 'z' })
	runs := project.IsCode(v.Path) || slices.Contains([]string{".sh", ".bash", ".bats", ".feature"}, path.Ext(v.Path))
	return runs && slices.ContainsFunc(words, func(word string) bool { return naming.Among(word, "test tests spec bats feature") })
}

// holdFrozen wants each frozen test to pass: in the profile, or alone if that leaves it out.
func (r *prover) holdFrozen(ctx context.Context, v *Verification) (findings []Finding) {
	var proofs []*criterionProof
	for _, name := range r.Frozen {
		proofs = append(proofs, newProof(ctx, r.change.New, config.Proof{File: name.File, Test: name.Name}))
	}
	// A fixture has no test, and a result cannot be told by a computed title.
	proofs = slices.DeleteFunc(proofs, func(p *criterionProof) bool {
		return !isOpaqueTest(ctx, p.test.source) && !slices.ContainsFunc(p.test.declared, func(d declaredTest) bool { return !d.title.Vague() })
	})
	readProofs(proofs, r.first)
	if v.Status == Pass {
		r.runAlone(ctx, proofs) // a fault leaves them unrun
		r.confirmScripts(ctx, proofs)
	}
	messages := map[Outcome]string{Fail: "this frozen test fails", Skipped: "this frozen test is skipped", NotRun: "this frozen test does not run"}
	for _, p := range proofs {
		switch {
		case p.unshown() && v.Status == Pass:
			message := "this frozen test is not shown to pass: " + unshownWords
			findings = append(findings, Finding{Kind: KindVerificationNotRun, Level: Review, Path: p.File, Symbol: p.Test, Message: message})
		case p.outcome == Fail || p.outcome != Pass && v.Status == Pass:
			findings = append(findings, Finding{Kind: KindVerificationFailed, Level: Blocked, Path: p.File, Symbol: p.Test, Message: messages[p.outcome]})
		}
	}
	for _, p := range r.partlySkipped(ctx, proofs) {
		const message = "only some cases of this frozen test pass, and others are skipped"
		findings = append(findings, Finding{Kind: KindVerificationNotRun, Level: Review, Path: p.File, Symbol: p.Test, Message: message})
	}
	return findings
}

// partlySkipped returns the tests that passed, but not with all their cases. Where the profile's run skipped
// something without naming it, a test with cases runs alone, so that any skip is its own.
func (r *prover) partlySkipped(ctx context.Context, proofs []*criterionProof) []*criterionProof {
	var passed, again []*criterionProof
	for _, p := range proofs {
		if p.outcome != Pass {
			continue
		}
		own := *p
		passed = append(passed, &own)
		hasCases := slices.ContainsFunc(p.test.results(r.first.results), func(t runner.Test) bool { return strings.HasSuffix(t.Name, "]") })
		if hasCases && len(r.first.results.SkippedAt) > 0 {
			own.outcome, again = NotRun, append(again, &own)
		}
	}
	r.runAlone(ctx, again) // a fault leaves them as the profile showed them
	return slices.DeleteFunc(passed, func(p *criterionProof) bool { return !p.skipsCase })
}

// skipsCase reports whether a run names a case of the test as skipped.
func (n namedTest) skipsCase(run runner.Run) bool {
	return !n.mayBeNamesake(run) && slices.ContainsFunc(n.results(run), func(t runner.Test) bool { return t.Status == runner.Skipped })
}
