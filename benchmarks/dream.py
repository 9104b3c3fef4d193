#!/usr/bin/env python3
"""Measure the dream cycle from outside: `dream.py [cost [MEMORIES]] [conflicts] [rules] [noise]`.

cost       CPU seconds of whole `ember dream` processes, on a store of 10,000 memories, each anchored to one
           of 200 files, and an archive of 2,000 turns: the first cycle, one after a new session, and one
           with nothing new. The texts are those of latency.py.
conflicts  The shop memories are distinct, so any flag among them is a false alarm. Each then gets a twin
           by rule, with its first number changed or its first "is" or "are" negated, which should be flagged.
rules      dream_prompts.json has model-written prompts that give a lasting rule, and others that only sound so.
           Each is a session of its own. Counts the proposals. Do not tune the patterns on them.
noise      What the phases without a model propose from conversations that are not about giving rules:
           200 real prompts to a coding agent in sessions of five, and five LoCoMo chats. Prints each proposal.
"""

import json
import re
import resource
import sys
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from typing import Any

from latency import notes
from sandbox import DATA, Sandbox, sandbox

FILES, TURNS, IDLE_RUNS = 200, 2000, 5


def cpu_seconds(box: Sandbox) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    phases = box.json("dream")["phases"]
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert all(phase["state"] in ("done", "skipped") for phase in phases), phases
    return round(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, 2)


def archive(box: Sandbox, turns: Iterable[tuple[str, str, str]]) -> None:
    rows = ({"session": session, "role": role, "text": text} for session, role, text in turns)
    box.run("ember", "archive", "import", box.jsonl(rows))


def cost(count: int) -> dict[str, float]:
    texts = notes(count + TURNS + 20)
    roles = ("user", "assistant")
    turns = [(f"session-{n // 20}", roles[n % 2], text) for n, text in enumerate(texts[count:])]
    with sandbox() as box:
        for number in range(FILES):
            (box.repo / f"part_{number}.py").write_text(f"RETRIES = {number}\n")
        box.commit()
        box.load({"content": text, "files": [f"part_{n % FILES}.py"]} for n, text in enumerate(texts[:count]))
        archive(box, turns[:TURNS])
        first = cpu_seconds(box)
        archive(box, turns[TURNS:])
        box.run("ember", "remember", "Retries back off for two seconds")
        after_session = cpu_seconds(box)
        idle = median(cpu_seconds(box) for _ in range(IDLE_RUNS))
    return {"memories": count, "first": first, "after_a_session": after_session, "nothing_new": idle}


def conflicts() -> dict[str, Any]:
    texts = [memory["content"] for memory in json.loads((DATA / "shop.json").read_text())["memories"]]
    rules = {
        "number": (r"(?<![\w.-])\d+\b", lambda m: str(2 * int(m[0]) + 1)),
        "negation": (r"\b(is|are) (?!no)", r"\1 not "),
    }
    figures: dict[str, Any] = {}
    for name, (pattern, change) in rules.items():
        twins = {(text, twin) for text in texts if (twin := re.sub(pattern, change, text, count=1)) != text}
        with sandbox() as box:
            box.load({"content": text} for text in texts)
            figures["false_alarms"] = f"{len(flags(box))} among {len(texts)}"
            box.load({"content": twin} for _, twin in twins)
            found = {pair for pair, kind in flags(box).items() if kind == "contradiction"}
        figures[name] = f"{len(found & twins)} of {len(twins)}"
    return figures


def flags(box: Sandbox) -> dict[tuple[str, ...], str]:
    box.json("dream")
    listed = box.json("dream", "conflicts", "--limit", "10000")
    return {tuple(memory["content"] for memory in flag["memories"]): flag["kind"] for flag in listed}


def rules() -> dict[str, str]:
    sets = json.loads(Path(__file__).with_name("dream_prompts.json").read_text(encoding="utf-8"))
    return {
        name: proposals([(f"session-{number}", "user", prompt) for number, prompt in enumerate(prompts)])
        for name, prompts in sets.items()
    }


def noise() -> dict[str, str]:
    sets = (json.loads((DATA / name).read_text()) for name in ("hadoop.json", "devmembench.json"))
    prompts = [prompt for each in sets for prompt in each["unrelated"]]
    chats = [
        (f"{chat['sample_id']}-{name}", "user", turn["text"])
        for chat in json.loads((DATA / "locomo5.json").read_text())
        for name, turns in chat["conversation"].items()
        if isinstance(turns, list)
        for turn in turns
    ]
    coding = [(f"session-{number // 5}", "user", prompt) for number, prompt in enumerate(prompts)]
    return {name: proposals(turns) for name, turns in (("coding", coding), ("chat", chats))}


def proposals(turns: list[tuple[str, str, str]]) -> str:
    with sandbox() as box:
        box.run("ember", "config", "embedder", "none")
        box.run("ember", "config", "dream.max_waiting", "1000")
        archive(box, turns)
        while box.json("dream")["changed"]:
            pass
        made = box.json("proposals", "--limit", "1000")
    for memory in made:
        print(f"  {memory['kind']}: {memory['content']}", file=sys.stderr)
    return f"{len(made)} from {len(turns)} turns"


def main() -> None:
    count = next((int(word) for word in sys.argv[1:] if word.isdecimal()), 10_000)
    measures = {"cost": lambda: cost(count), "conflicts": conflicts, "rules": rules, "noise": noise}
    for name, measure in measures.items():
        if name in sys.argv or len(sys.argv) == 1:
            print(name, json.dumps(measure()), flush=True)


if __name__ == "__main__":
    main()
