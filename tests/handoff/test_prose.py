import random

import pytest

from ember_core.handoff.prose import paragraph, read_reply
from ember_core.text.filler import is_farewell, is_request


@pytest.mark.parametrize(
    ("reply", "report", "steps"),
    [
        ("Done! I fixed `add()`. Next, run the e2e suite.", ["I fixed `add()`."], ["run the e2e suite."]),
        ("## Summary\n- **Added** a cache\n- Removed v1\n\n**Next steps:**\n1. Deploy\n2. Watch it\n\nAll tests pass.",
         ["Added a cache.", "Removed v1.", "All tests pass."], ["Deploy.", "Watch it."]),
        ("Run it with:\n```sh\nmake # Next: no\n```\n| a | b |\n|---|---|\nIt works, e.g. On Linux.",
         ["Run it with.", "It works, e.g. On Linux."], []),
        ("I moved it. Want me to add tests? Let me know!", ["I moved it."], ["Offered to add tests."]),
        ("Here's what I did:\n- Fixed [a.py](/src/a.py:3) for `src/**/*.py`\n## 🔜 Next steps\n- Ship",
         ["Fixed a.py for `src/**/*.py`."], ["Ship."]),
        ("It calls `hooks[0](x)`.\nTwo things are left:\n- Docs\n\nIf you want, I can add tests.",
         ["It calls `hooks[0](x)`."], ["Docs.", "Offered to add tests."]),
        ("Next.js is upgraded to 15.2.", ["Next.js is upgraded to 15.2."], []),
        ("Next.js config: moved to app/.", ["Next.js config: moved to app/."], []),
        ("TodoList now sorts by date.", ["TodoList now sorts by date."], []),
        ("已修复登录。\n下一步: 添加测试。", ["已修复登录。"], ["添加测试。"]),
    ],
)  # fmt: skip
def test_a_reply_is_split_into_report_and_next_steps(reply, report, steps):
    assert read_reply(reply) == (report, steps)


def test_any_reply_gives_a_paragraph_within_its_limit():
    rng = random.Random(1)
    pieces = [
        "```",
        "\n",
        "# ",
        "- ",
        "**",
        "Next: ",
        "word ",
        "数据",
        ". ",
        "1. ",
        ":",
        "|",
        "> ",
        " ",
        "Should I ",
    ]
    for _ in range(2000):
        for sentences in read_reply("".join(rng.choices(pieces, k=rng.randrange(40)))):
            assert len(paragraph(sentences, 30).encode()) <= 30


@pytest.mark.parametrize("prompt", ["ok", "Continue.", "yes please, go ahead", "Thanks, that works!", "👍"])
def test_filler_is_no_request(prompt):
    assert not is_request(prompt)


def test_thanks_with_a_request_is_no_farewell():
    assert is_farewell("Great, thank you")
    assert not is_farewell("Thanks, now fix the login")
