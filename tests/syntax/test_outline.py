import random

import pytest

from ember_core.syntax.bindings import bindings
from ember_core.syntax.literals import canonical_number
from ember_core.syntax.outline import MAX_SOURCE_BYTES, parse

SAMPLES = {
    "a.py": (
        """
import os
MAX=3
X: int = 4
a, b = 1, 2
@dec
class A(B):
    '''doc'''
    n: int = 3
    def m(self):
        def inner():
            pass
        y = 2
    @property
    def p(self): return 1
if os.name:
    def f(): pass
type T = int
""",
        "constant MAX, constant X, class A, variable A.n, method A.m, function A.m.inner, method A.p, "
        "function f, type T",
    ),
    "a.ts": (
        """
export const MAX = 3, B = 4;
export const f = async (x) => { const q = 1; return x }
export default function main() {}
class A { n = 3; @d m() {} static s = () => 1; get v() {return 1} }
interface I { a: string; m(): void }
type T = string; enum E {A=1,B}
namespace N { export function g() {} }
module.exports.h = function() {}
A.prototype.z = function() {}
const cfg = { retries: 3, go() {}, k: () => 1 }
describe("x", () => { it("y", () => { const z = 1; function helper() {} }) })
const {u, w} = require("x")
""",
        "constant MAX, constant B, function f, function main, class A, variable A.n, method A.m, method "
        "A.s, method A.v, interface I, method I.m, type T, enum E, module N, function N.g, function h, "
        "method A.z, variable cfg, method cfg.go, method cfg.k",
    ),
    "a.go": (
        """
package a
const Max = 3
const (
  A = 1
  B = 2
)
var x = 3
type S struct { n int }
type I interface { M() }
func (s *S) M() int { y := 1; return y }
func (s S[T]) G() {}
func F() {}
""",
        "constant Max, constant A, constant B, variable x, type S, type I, method S.M, method S.G, "
        "function F",
    ),
    "a.rs": (
        """
const MAX: u32 = 3;
#[derive(Debug)]
pub struct S { n: u32 }
impl<T> Tr for S<T> { fn m(&self) {} const K: u8 = 1; }
impl S { pub fn new() -> Self { let y = 1; S{n:1} } }
trait Tr { fn m(&self); }
mod t { fn x() {} }
enum E { A }
macro_rules! mm { () => {} }
""",
        "constant MAX, struct S, impl S, method S.m, constant S.K, impl S, method S.new, interface Tr, "
        "method Tr.m, module t, function t.x, enum E, function mm",
    ),
    "A.java": (
        """
package a;
public class A {
  static final int MAX = 3; int n; A() {}
  @Override public void m() { int y = 1; }
  enum E {X, Y} interface I { void q(); int K = 1; }
}
""",
        "class A, constant A.MAX, variable A.n, method A.A, method A.m, enum A.E, interface A.I, method "
        "A.I.q, constant A.I.K",
    ),
    "a.c": (
        """
#define MAX 3 // c
#define F(x) (x+1)
static const int k = 3;
int g;
typedef struct Cart { int n; } Cart;
struct B { int x; };
enum E { X = 1 };
static char *f(int a) { int y = 1; return 0; }
int proto(int);
""",
        "constant MAX, function F, variable k, type Cart, struct Cart, struct B, enum E, function f",
    ),
    "a.cpp": (
        """
namespace n { constexpr int kMax = 3;
template<class T> class C { public: int n = 3; C() {} ~C() {}
  int m() const { return 1; } void d(); bool operator==(C o) {return 1;} };
template<class T> void C<T>::d() {}
int& n::C::r() { return x; }
using U = int; }
""",
        "variable kMax, class C, variable C.n, method C.C, method C.~C, method C.m, method C.operator==, "
        "method C.d, method n.C.r, type U",
    ),
    "a.cs": (
        """
namespace N { public class A {
  const int Max = 3; public int P { get; set; } = 3;
  [X] public void M() { int y = 1; } A() {} }
  enum E {X} record R(int a); }
""",
        "class A, variable A.Max, property A.P, method A.M, method A.A, enum E, class R",
    ),
    "a.rb": (
        """
MAX = 3
module M
  class A < B
    K = 2
    def m?(x) = 1
    def self.s; y = 1; end
    def n=(v); end
    class << self
      def t; end
    end
  end
end
class M::Z; end
""",
        "constant MAX, module M, class M.A, constant M.A.K, method M.A.m?, method M.A.s, method M.A.n=, "
        "method M.A.t, class M.Z",
    ),
}


@pytest.mark.parametrize("path", SAMPLES)
def test_definitions_and_their_nesting(path):
    source, expected = SAMPLES[path]
    outline = parse(path, source.encode())
    assert not outline.has_errors
    assert ", ".join(f"{each.kind} {each.qualified_name}" for each in outline.walk()) == expected


def test_a_definition_spans_its_decorators_but_not_the_comment_above():
    source = b"# Why\n@cached\ndef f():\n    pass\n\nX = 1\n"
    assert [(each.start_line, each.end_line) for each in parse("a.py", source).walk()] == [(2, 4), (6, 6)]


def test_there_is_no_outline_without_a_grammar_or_past_the_limit():
    assert parse("a.kt", b"fun f() {}") is None
    assert parse("a.py", b"#" * (MAX_SOURCE_BYTES + 1)) is None


@pytest.mark.parametrize(
    ("path", "one", "other", "same"),
    [
        ("a.py", "def f():\n  return (a, b)", "def f():\n  return a, b", True),
        ("a.py", "X = 10_000", "X = 10000", True),
        ("a.py", "class A:\n def f(): 1\n def g(): 2", "class A:\n def g(): 2\n def f(): 1", True),
        ("a.js", "f = (x) => x", "f = x => x;", True),
        ("a.ts", "const f = (x,) => x", "const f = x => x;", True),
        ("a.ts", "type T = A | B", "type T =\n  | A\n  | B", True),
        ("a.py", "for (x,) in y: pass", "for x in y: pass", False),
        ("a.rs", "#[test]\nfn f() {}", "#[test]\n/// Why\nfn f() {}", True),
        ("a.py", "X = (a + b) * c", "X = a + b * c", False),
        ("a.py", "X = (a,)", "X = (a)", False),
        ("a.py", "X = 'a b'", "X = 'a  b'", False),
        ("a.py", "X = b'a'", "X = 'a'", False),
        ("a.py", "X = f'{a}!'", "X = f'{a}?'", False),
        ("a.py", "class A:\n a = 1\n b = 2", "class A:\n b = 2\n a = 1", False),
        ("a.c", "void f() { for (i;;) {} }", "void f() { for (;i;) {} }", False),
        ("a.c", "void f() { if (a) b(); }", "void f() { if (a); b(); }", False),
        ("a.c", "#define X (a + b) * c\n", "#define X a + b * c\n", False),
        ("a.rs", "fn f() -> u8 { g() }", "fn f() -> u8 { g(); }", False),
        ("a.js", "'use client'; f()", "f()", False),
    ],
)
def test_a_fingerprint_tells_meaning_from_layout(path, one, other, same):
    assert (parse(path, one.encode()).fingerprint == parse(path, other.encode()).fingerprint) is same


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "def f(limit: int = 3): pass"),
        ("a.py", "self.limit = 3"),
        ("a.py", "x = {'limit': 3}"),
        ("a.ts", "function f(limit: number = 3) {}"),
        ("a.tsx", "<A limit={3} />"),
        ("a.go", "package a\nvar limit int = 3"),
        ("a.go", "package a\nvar x = T{limit: 3}"),
        ("a.rs", "fn f() { let mut limit: u8 = 3; }"),
        ("a.rs", "fn f() { T { limit: 3 }; }"),
        ("a.c", "#define limit (3)\n"),
        ("a.cs", "class A { int limit { get; set; } = 3; }"),
        ("a.rb", "def f(limit: 3); end"),
        ("a.rb", "@limit ||= 3"),
    ],
)
def test_a_value_knows_what_it_is_given_to(path, source):
    tokens = parse(path, source.encode()).tokens()
    assert [targets[0] for token, targets, *_ in bindings(tokens) if token[1] == "3"] == ["limit"]


@pytest.mark.parametrize("spelling", ["10_000", "1e4", "0x2710", "10000L", "10000.0", "10'000", "10000u32"])
def test_spellings_of_a_number(spelling):
    assert canonical_number(spelling) == "10000"


@pytest.mark.parametrize("path", SAMPLES)
def test_damaged_source_still_has_an_outline_within_the_file(path):
    chance, whole = random.Random(path), SAMPLES[path][0].encode()
    for _ in range(40):
        start, end = sorted(chance.sample(range(len(whole)), 2))
        source = whole[:start] + chance.randbytes(3) + whole[end:]
        outline = parse(path, source)
        assert outline.fingerprint
        assert all(token[2] <= len(source) for token, *_ in bindings(outline.tokens()))
        assert all(
            1 <= each.start_line <= each.end_line <= source.count(b"\n") + 1 for each in outline.walk()
        )


def test_deep_nesting_does_not_overflow_the_stack():
    assert parse("a.js", b"x = " + b"[" * 3000 + b"]" * 3000).fingerprint
    assert parse("a.js", b"function f() {\n" * 1500 + b"}" * 1500).fingerprint
