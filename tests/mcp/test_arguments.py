import random

import pytest

from ember_core.errors import EmberError
from ember_core.mcp.table import TOOLS
from ember_core.memory import queries

TEXT = "Gift cards never expire."


def parsed(**given):
    return TOOLS["memory_remember"].parse({"content": TEXT, **given})


def test_every_tool_takes_the_flag_that_gemini_adds():
    for tool in TOOLS.values():
        given = dict.fromkeys(tool.definition().input_schema.get("required", ()), "x")
        assert tool.parse({**given, "wait_for_previous": True}) == tool.parse(given)


@pytest.mark.parametrize(
    "spelled",
    [
        '["a.py", "b/c.py"]',
        "['a.py', 'b/c.py',]",
        "('a.py', 'b/c.py')",
        "'a.py', 'b/c.py'",
        "[a.py, b/c.py]",
        "a.py,b/c.py",
        "`a.py`, `b/c.py`",
        "- a.py\n- b/c.py\n",
        "<item>a.py</item>\n<item>b/c.py</item>",
        ["['a.py', 'b/c.py']"],
    ],
)
def test_a_list_is_read_however_it_is_spelled(spelled):
    assert parsed(files=spelled)["files"] == ["a.py", "b/c.py"]


@pytest.mark.parametrize(
    "path", ["[id].tsx", "[lang]/[id]", "(shop)/page.tsx", "my file.py", "a.rs::Map<K, V>", r"src\new\tab.py"]
)
def test_a_path_that_looks_like_more_stays_one(path):
    for spelled in (path, [path], f"['{path}']", f"[{path}]"):
        assert parsed(files=spelled)["files"] == [path]


def test_a_list_that_was_cut_short_is_refused():
    with pytest.raises(EmberError, match="JSON array"):
        parsed(files="['a.py', 'b")


@pytest.mark.parametrize(
    "tail",
    [
        '</content>\n<parameter name="kind">decision</parameter>\n<parameter name="tags">["law"]',
        '</parameter>\n<parameter name="kind">decision</parameter><parameter name="tags">law</parameter>\n</invoke>',
        "</content>\n<kind>decision</kind>\n<tags>['law']</tags>\n</invoke>\n",
        '\n<parameter name="kind">decision</kind>\n<parameter name="tags">[law]',
    ],
)
def test_later_arguments_are_taken_out_of_the_text(agent, project, tail):
    memory = queries.get(project.db, agent.remember(TEXT + tail))
    assert (memory.content, memory.kind, memory.tags) == (TEXT, "decision", ["law"])


def test_a_stray_closing_tag_is_dropped():
    assert parsed(content=f"{TEXT}</content>\n</invoke>", kind="decision")["content"] == TEXT


@pytest.mark.parametrize(
    "tail",
    [
        '</content><parameter name="kind">decision',
        '</content><parameter name="reason">law</parameter>',
        "</content><reason>law</reason>",
        '</content><parameter name="title">Cards</parameter> and more words',
    ],
)
def test_markup_that_is_unclear_is_refused_with_a_way_out(tail):
    with pytest.raises(EmberError, match="Call again"):
        parsed(content=TEXT + tail, kind="fact")


@pytest.mark.parametrize(
    "text",
    [
        "Atom entries end in `</content>`",
        "The feed wraps it as <content>text</content>",
        'The pom has <parameter name="retries">3</parameter>',
        'A call looks so:\n```xml\n<parameter name="kind">decision</parameter>\n```',
        "Never write </content> in a template.",
    ],
)
def test_a_text_about_markup_is_kept(text):
    assert parsed(content=text)["content"] == text


def test_any_mixture_gives_arguments_or_a_message():
    rng, outcomes = random.Random(2), set()
    pieces = ["</content>", '<parameter name="tags">', "</parameter>", "<kind>", *"[](){}'\",`\\\n\0a1"]
    for _ in range(3000):
        try:
            outcomes.add(
                type(parsed(**{rng.choice(["content", "files"]): "".join(rng.choices(pieces, k=5))}))
            )
        except EmberError:
            outcomes.add(EmberError)
    assert outcomes == {dict, EmberError}
