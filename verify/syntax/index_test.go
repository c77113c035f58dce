package syntax_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/nomarmy/nomarmy/verify/syntax"
)

// facts lists a file's indexes. A + marks an exported definition.
func facts(f *syntax.File) (lines []string) {
	for _, i := range f.Imports {
		lines = append(lines, fmt.Sprintf("import %s|%s|%s", i.Module, i.Name, i.Local))
	}
	for _, d := range f.Definitions {
		line := "def " + d.Qualified
		if d.Exported {
			line += " +"
		}
		lines = append(lines, strings.Join(append([]string{line}, d.Implements...), " :"))
	}
	for _, s := range f.Suites {
		lines = append(lines, strings.Join(append([]string{"suite " + s.Name}, s.Modifiers...), " ."))
	}
	for _, t := range f.Tests {
		name := strings.Join(t.Suites, "/") + "/" + t.Name
		lines = append(lines, strings.Join(append([]string{"test " + name}, t.Modifiers...), " ."))
	}
	for _, s := range f.TestOnly {
		lines = append(lines, fmt.Sprintf("test-only %d-%d", s.Line, s.EndLine))
	}
	for _, c := range f.Comments {
		lines = append(lines, "comment "+c.Text())
	}
	return lines
}

var indexed = []example{
	{syntax.Python, `import a.b, c as d
from ..e import f as g, h
from i import *
class TestA(Base, metaclass=M):
    def test_b(self):  # why
        def test_inner(): pass
    def _c(self): pass
@pytest.fixture
def test_data(): pass`,
		`import a.b||a.b; import c||d; import ..e|f|g; import ..e|h|h; import i|*|; def TestA + :Base; def TestA.test_b + :Base; ` +
			`def TestA.test_b.test_inner; def TestA._c :Base; def test_data +; suite TestA; test TestA/test_b; comment # why`},
	{syntax.JavaScript, `const a = require('a'), {b, c: d} = require("./b"), e = require('e').f
const g = () => {}, h = wrap(async () => {})
function hidden() {}
exports.i = function () {}
Foo.prototype.bar = async function () {}
const o = { m() {}, n: () => 1 }
module.exports = { g, o, p() {} }`,
		`import a||a; import ./b|b|b; import ./b|c|d; import e|f|e; def g +; def h; def hidden; def i +; def Foo.bar; def o.m +; def o.n +; def p +`},
	{syntax.TypeScript, `import a, {b as c} from 'a'; import * as d from 'd'; import 'e'; export {f} from './f'; export * from './g'
export class A implements I { private b() {} c = () => {} }
export const k = () => {}
export default function () {}
function l() {}
export { l }`,
		`import a|default|a; import a|b|c; import d||d; import e||; import ./f|f|f; import ./g|*|; ` +
			`def A + :I; def A.b :I; def A.c + :I; def k +; def default +; def l +`},
	{syntax.TSX, `describe.skip('a', () => {
  it.each([1])('b', () => <p/>); xit('c', () => {}); it.todo('d')
  test('e', {skip: true, only: false}, t => { test.skip(slow, 'why'); t.test('f', () => {}); /x/.test('g') })
})
test.describe.only('h', () => { test.beforeEach(() => {}); test.step('i', () => {}) })`,
		`suite a .skip; suite h .only; test a/b .each; test a/c .skip; test a/d .todo; test a/e .skip; test a/e/f`},
	{syntax.Go, `package p
import ("net/http"; y "gopkg.in/yaml.v3"; "a/b/v2"; _ "c")
type S[T any] struct{}
func (s *S[T]) get() {}
func TestA(t *testing.T) { t.Run("b", func(t *testing.T) {}) }
func TestMain(m *testing.M) {}
func (s *Suite) TestC() {}
`, `import net/http||http; import gopkg.in/yaml.v3||y; import a/b/v2||b; import c||; def S +; def S.get; def TestA +; def TestMain +; ` +
		`def Suite.TestC +; test /TestA; test TestA/b; test Suite/TestC`},
	{syntax.Rust, `use crate::a::{self, b as c, d::*}; use e;
impl<T> fmt::Display for S<T> { fn fmt(&self) {} }
impl S { pub fn f() {} pub(crate) fn g() {} }
#[cfg(all(test, unix))]
mod tests { #[tokio::test] async fn h() {} }
#[cfg(not(test))] fn i() {}`,
		`import crate|a|a; import crate::a|b|c; import crate::a::d|*|; import e||e; def S.fmt + :Display; def S.f +; def S.g; def tests; ` +
			`def tests.h; def i; suite tests; test tests/h; test-only 4-5`},
	{syntax.Java, `import a.b.C; import static d.E.*;
public class ATest implements I<T> { @Test void b() {} @Nested class N { @ParameterizedTest public void c() {} } }`,
		`import a.b|C|C; import d.E|*|; def ATest + :I; def ATest.b :I; def ATest.N; def ATest.N.c +; suite ATest; suite N; test ATest/b; test ATest/N/c`},
	{syntax.Ruby, `require_relative 'a'
class B < M::Test
  if ready then def test_c; end end
  test "d" do skip "why" end
  private
  def e; end
end
RSpec.describe F do
  xit("g") { }
  it "h", :focus do end
  it "i"
end`, `import ./a||; def B + :Test; def B.test_c + :Test; def B.e :Test; suite B; suite F; ` +
		`test B/test_c; test B/d; test F/g .skip; test F/h .focus; test F/i`},
	{syntax.PHP, `use A\B as C; use D\{E, F as G}; require_once __DIR__ . '/h.php';
class T extends \P\TestCase { public function testA() {} /** @test */ function b() {} #[Test] function c() {} private function d() {} }
it('e', function () {})->skip();`,
		`import A|B|C; import D|E|E; import D|F|G; import /h.php||; def T + :TestCase; def T.testA + :TestCase; def T.b + :TestCase; ` +
			`def T.c + :TestCase; def T.d :TestCase; suite T; test T/testA; test T/b; test T/c; test /e .skip; comment /** @test */`},
	{syntax.CSharp, `using A.B; using C = D.E; namespace F;
public class T : U { [Fact] public void G() {} [TestCase(1)] void H(int i) {} protected int J => 1; }`,
		`import A.B|*|; import D|E|C; def T + :U; def T.G + :U; def T.H :U; def T.J + :U; suite T; test T/G; test T/H`},
	{syntax.Kotlin, `import a.B as C
import d.*
class T {
  @Test internal fun e() {}
}
class S : WordSpec({
  "f" should {
    "!g" { }
  }
  xcontext("h") { test("i") { } }
})`, `import a|B|C; import d|*|; def T +; def T.e; def S + :WordSpec; suite T; suite S; suite f; suite h .skip; ` +
		`test T/e; test S/f/g .skip; test S/h/i`},
}

func TestIndexes(t *testing.T) {
	for _, c := range indexed {
		if diff := cmp.Diff(strings.Split(c.want, "; "), facts(parse(t, c.language, c.source))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", c.language, diff)
		}
	}
}
