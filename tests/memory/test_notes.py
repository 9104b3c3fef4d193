import pytest

from ember_core.memory.notes import matches, reaching
from ember_core.memory.save import remember
from ember_core.project.author import Author


@pytest.mark.parametrize(
    ("glob", "inside", "outside"),
    [
        ("*.ts", "src/api/a.ts", "a.tsx"),
        ("src/*.ts", "src/a.ts", "lib/src/a.ts"),
        ("src/**/*.ts", "src/a.ts", "src/a/b.js"),
        ("**/tests/**", "a/tests/b/c.py", "a/test/c.py"),
        ("docs/", "docs/a/b.md", "docs.md"),
        ("/Makefile", "Makefile", "sub/Makefile"),
        ("*.test.*", "a/b.test.ts", "a/b.ts"),
        ("app/[id]/*", "app/[id]/page.tsx", "app/list/page.tsx"),
        ("ab*ba", "abba", "aba"),
    ],
)
def test_a_glob_reaches_some_paths(glob, inside, outside):
    assert (matches(glob, inside), matches(glob, outside)) == (True, False)


def test_notes_are_found_by_the_paths_that_they_reach(project):
    for text, reach in (("Of the API.", ["api/**"]), ("Of all.", [])):
        origin = {"file": "CLAUDE.md", "line": 1, "reach": reach, "revision": ""}
        remember(project, Author("user"), text, details={"note": origin})
    assert [memory.content for memory in reaching(project, ["api/a.py", "b.py"])] == ["Of the API."]
    assert reaching(project, ["b.py"]) == []
