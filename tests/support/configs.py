"""Clients' settings files, laid out in the many ways that people and programs write them."""

import json

from ember_installers.clients import CLIENTS
from ember_installers.commands import Setup
from ember_installers.installed import codex_hash, codex_keys, installed_hooks

WORDS = ["a", "model", "é数据🎉", "// not a comment", "/* nor this */", 'say "hi", ]', "C:\\dir\\", ", }", ""]


def trust_codex_hooks(ember_home):
    """Record in the test's Codex folder what Codex does when a person accepts Ember's hooks."""
    setup, codex = Setup(ember_home), CLIENTS["codex"]
    with codex.mcp_files(setup.machine)[0].open("a") as config:
        for hook in installed_hooks(setup, codex):
            config.write(f'\n[hooks.state."{codex_keys(hook)[0]}"]\ntrusted_hash = "{codex_hash(hook)}"\n')


def random_value(rng, depth=0):
    kind = rng.randrange(7 if depth < 3 else 4)
    if kind < 4:
        return rng.choice([*WORDS, 0, -1.5, 1e21, True, False, None])
    if kind == 4:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(4))]
    return random_object(rng, depth + 1)


def random_object(rng, depth=0):
    return {key: random_value(rng, depth) for key in rng.sample(WORDS, rng.randrange(4))}


class Scribe:
    """Writes JSON with one random style, and remembers the comments that it put in."""

    def __init__(self, rng, *, comments=False, trailing_commas=False):
        self.rng = rng
        self.newline = rng.choice(["\n", "\r\n"])
        self.indent = rng.choice(["  ", "    ", "\t", None])
        self.comment_rate = 0.15 if comments else 0
        self.comma_rate = 0.3 if trailing_commas else 0
        self.comments = []

    def document(self, value):
        return self._gap() + self._value(value, 0) + self._gap() + self.rng.choice(["", self.newline])

    def _value(self, value, depth):
        if isinstance(value, dict):
            members = [f"{json.dumps(k)}:{self._gap()}{self._value(v, depth + 1)}" for k, v in value.items()]
            return "{" + self._items(members, depth) + "}"
        if isinstance(value, list):
            return "[" + self._items([self._value(v, depth + 1) for v in value], depth) + "]"
        return json.dumps(value, ensure_ascii=self.rng.random() < 0.5)

    def _items(self, items, depth):
        text = ",".join(self._gap() + self._line(depth + 1) + item + self._gap() for item in items)
        comma = "," if items and self.rng.random() < self.comma_rate else ""
        return text + comma + self._gap() + (self._line(depth) if items or self.rng.random() < 0.3 else "")

    def _line(self, depth):
        return "" if self.indent is None else self.newline + self.indent * depth

    def _gap(self):
        if self.rng.random() >= self.comment_rate:
            return self.rng.choice(["", "", "", " "])
        note = f'note {len(self.comments)}: "a, }} ]'
        self.comments.append(note)
        return self.rng.choice([f" // {note}{self.newline}", f"/* {note} */", f"/*{self.newline}{note}*/"])
