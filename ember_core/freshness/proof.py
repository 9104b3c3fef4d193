"""Which of a text's references a repository held, whether it still does, and if not, what happened."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher, get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from ember_core.freshness.anchors import GONE, HOLDS, SAME, Finding, is_a_file
from ember_core.freshness.files import Files
from ember_core.freshness.lookup import (
    BARELY,
    MAX_HOLDERS,
    WELL,
    Found,
    Lookup,
    Version,
    pattern_of,
)
from ember_core.freshness.manifests import MANAGERS, listed_in, task_in
from ember_core.freshness.past import Past
from ember_core.freshness.references import Reference
from ember_core.freshness.tree import Tree
from ember_core.syntax.roles import is_program, role_of
from ember_core.text.secrets import redact

if TYPE_CHECKING:
    from ember_core.freshness.anchors import Held, State

MAX_REFERENCES = 100  # of one memory
_MOST_MOVES = 6
_MOST_COMMITS = 20
_TOKEN = re.compile(r"[\w/-]+|\S")


class Outcome(NamedTuple):
    """SAME and the `paths` that hold it now, or HOLDS if it has moved, or GONE."""

    state: State
    paths: Sequence[str] = ()
    reason: str = ""
    commit: str | None = None


class Prover:
    """Searches one checkout, for one request. In a hook it raises TooLargeError rather than search widely."""

    def __init__(self, files: Files, tree: Tree) -> None:
        self._files = files
        self._tree = tree
        self._head = files.checkout.commit
        self.now = Lookup(tree)
        self.past = Past(files)
        self._then: tuple[str, Lookup] | None = None
        self._changed: dict[str | None, Lookup] = {}

    def held(self, references: Sequence[Reference], commit: str | None, folder: str = "") -> list[Held]:
        """Those that the repository holds, or held better in the `commit` where the text was written."""
        self.now.prepare(references)
        found = {each: self.now.find(each, folder) for each in references}
        held = {
            each: self._record(each, found[each], self.now, self._head) for each in found if found[each].paths
        }
        doubtful = [each for each in references if found[each].tier != WELL]
        if doubtful and commit and commit != self._head:
            self.at(commit).prepare(doubtful)
            held |= {each: then for each in doubtful if (then := self.held_better(each, commit, folder))}
        paths = {each.text.rstrip("/") for each in held if each.kind == "path"}
        return [held[each] for each in held if not (each.kind == "value" and each.text in paths)]

    def held_better(self, reference: Reference, commit: str, folder: str) -> Held | None:
        """How a commit held it, if that is better than the working tree does."""
        then = self.at(commit)
        if then.tier(reference, folder) >= self.now.tier(reference, folder):
            return None
        found = then.find(reference, folder)
        return self._record(reference, found, then, commit) if found.paths else None

    def _record(self, reference: Reference, found: Found, lookup: Lookup, commit: str | None) -> Held:
        is_foreign = reference.kind == "name" and not lookup.is_defined(reference.text, found.paths)
        is_read = lookup is self.now and reference.kind != "path"
        return {
            "kind": reference.kind,
            "text": reference.text,
            "tier": found.tier,
            "paths": list(found.paths[:MAX_HOLDERS]),
            "is_complete": len(found.paths) <= MAX_HOLDERS,
            "namesakes": list(found.namesakes),
            "hash": self._files.hash(found.paths[0]) if is_read else None,
            "commit": commit,
            "can_return": reference.stance == "keeps" or is_foreign,
        }

    def at(self, commit: str) -> Lookup:
        if self._then is None or self._then[0] != commit:
            self._then = commit, Lookup(self.past.at(commit))
        return self._then[1]

    def holders(self, held: Held, paths: Sequence[str], version: Version | None = None) -> Sequence[str]:
        """Those of `paths` that hold it as well as it was held."""
        version = version or self._tree
        if is_a_file(held):
            return [path for path in paths if version.has(path)]
        found = Lookup(version, paths).find(_reference(held), _folder(held))
        return found.paths if found.tier <= held["tier"] else ()

    def check(self, held: Held, known: Finding | None = None) -> Outcome:
        """What has become of it. If it is `known` to have left in some commit, history is not read again."""
        likely = [*held["paths"], known.path] if known and not is_a_file(held) else held["paths"]
        if paths := self.holders(held, list(dict.fromkeys(likely))):
            return Outcome(SAME, paths)
        if self._is_left_out(held["paths"]):
            return Outcome(SAME)
        # Only a file that has changed since can have come to hold it.
        since = held["commit"] if held["is_complete"] else None
        if since not in self._changed:
            self._changed[since] = Lookup(self._tree, list(self._tree.changed_since(since)))
        found = self._changed[since].find(_reference(held), _folder(held))
        if held["kind"] != "path" and found.tier <= held["tier"]:
            return Outcome(SAME, found.paths)
        if known and known.state == GONE and known.commit and not found.paths:
            return Outcome(GONE, (), known.detail, known.commit)
        if held["kind"] == "path":
            return self._of_path(held, found)
        if held["kind"] == "manager":
            return self._of_manager(held)
        if others := self._otherwise_held(held, found):
            return Outcome(SAME, others)
        commit, paths = self._departure(held)
        return Outcome(GONE, (), self._reason(held, commit, paths, found) + _in(commit), commit)

    def _is_left_out(self, paths: Sequence[str]) -> bool:
        """A sparse checkout lacks files that the repository has."""
        git_dir = self._files.checkout.git_dir
        if not git_dir or not os.path.exists(os.path.join(git_dir, "info", "sparse-checkout")):
            return False
        return any(row[:1] == "S" for row in self.past.git("ls-files", "-tz", "--", *paths).split("\0"))

    def _otherwise_held(self, held: Held, found: Found) -> Sequence[str]:
        """A tool may be run without being listed, and a task may have become a file or a program."""
        name = held["text"].rpartition(" ")[2]
        if held["kind"] == "dependency":
            word, listed = re.escape(name), self.now.listed("dependency")
            for other in filter(re.compile(rf"^@?{word}[/-]|/{word}$").search, listed):
                return listed[other]  # it is now packaged under a longer name
            uses = re.compile(rf"""(?:import|from|require\(|run:|uvx|npx|id:) ?["']?{word}(?![\w-])""")
            mentioned = self.now.in_code(name, uses)
            return mentioned.paths if mentioned.tier == WELL else ()
        if held["kind"] == "server":
            listed = self.now.listed("server")
            return next(iter(listed.values())) if name in "".join(listed) else ()
        if held["kind"] != "task":
            return ()
        if not any(map(self._tree.has, held["paths"])):
            return found.paths  # the manifest has moved
        if held["text"].startswith("mise"):
            script = re.compile(rf"tasks/{re.escape(name.replace(':', '/'))}(?:/_default|\.\w+)?$")
            return list(filter(script.search, self._tree.paths()))
        runs_programs = held["text"].partition(" ")[0] in MANAGERS and not held["text"].startswith("npm")
        return self.now.find(Reference("dependency", name)).paths if runs_programs else ()

    def _of_manager(self, held: Held) -> Outcome:
        name, folder = held["text"], _folder(held)
        rivals = (other for other, (kind, _) in MANAGERS.items() if kind == MANAGERS[name][0])
        found = {rival: self.now.find(Reference("manager", rival), folder) for rival in rivals}
        if not (rival := next((each for each in found if found[each].tier == WELL), None)):
            return Outcome(SAME)  # a project may just stop keeping its lock file
        commit, _ = self._departure(held)
        return Outcome(GONE, (), f"the package manager changed from {name} to {rival}{_in(commit)}", commit)

    def _of_path(self, held: Held, found: Found) -> Outcome:
        written = held["text"]
        new = [path for path in [*found.paths, *found.namesakes] if path not in held["namesakes"]]
        if held["tier"] == BARELY and (same := [path for path in new if path in found.paths]):
            return Outcome(SAME, same)
        commit, paths = self._departure(held)
        moved = [path for path in paths if self._tree.has(path)]
        if moved := moved or [path for path in new if not commit or path in found.paths]:
            return Outcome(HOLDS, moved[:1], f"`{written}` moved to `{moved[0]}`{_in(commit)}", commit)
        if self._is_made_at_run_time(held["paths"][0]):
            return Outcome(SAME)
        stem = held["paths"][0].rpartition(".")[0]
        added = (each.new for each in self.past.changes(commit) if each.status == "A") if commit else ()
        if stem and (other := next((path for path in added if path.rpartition(".")[0] == stem), None)):
            return Outcome(GONE, (), f"`{written}` became `{other}`{_in(commit)}", commit)
        reason = f"`{written}` was deleted{_in(commit)}" if commit else f"`{written}` is not in this checkout"
        return Outcome(GONE, (), reason, commit)

    def _is_made_at_run_time(self, path: str) -> bool:
        """A file that git now ignores, or data that the code still names, has only stopped being committed."""
        if self._files.git("--no-literal-pathspecs", "check-ignore", "--no-index", "--", path, f"{path}/"):
            return True
        name = path.rpartition("/")[2]
        is_data = "." in name[1:] and not is_program(path) and role_of(path) == "config"
        return is_data and self.now.in_code(path, pattern_of(Reference("value", path))).tier == WELL

    # What history says

    def _departure(self, held: Held) -> tuple[str | None, Sequence[str]]:
        """The commit in which it left, and where it last was. For a path that was renamed, where it is now."""
        commit, paths, last = held["commit"], list(held["paths"]), None
        is_file = is_a_file(held)
        if is_file:
            options = ["--diff-filter=D", "--no-renames"]
        elif held["kind"] in ("name", "value", "flag"):
            options = [f"-S{_needle(held)}"]
        else:  # a manifest may keep the word, as part of another
            options = ["-i", f"-G{_needle(held)}"]
        for _ in range(_MOST_MOVES):
            if not commit or not self._head or self.holders(held, paths, self.past.at(self._head)):
                return last if is_file else None, paths
            candidates = self.past.commits(commit, paths, "-s", *options)[:_MOST_COMMITS]
            if not (commit := next(self._losing(held, candidates, paths), None)):
                break
            if not (onward := self._onward(held, commit, paths)):
                return commit, self.holders(held, paths, self.past.at(f"{commit}^"))
            paths, last = list(onward), commit
        return None, paths

    def _losing(self, held: Held, commits: Sequence[str], paths: Sequence[str]) -> Iterator[str]:
        for commit in commits:
            before, after = (self.holders(held, paths, self.past.at(at)) for at in (f"{commit}^", commit))
            if before and not after:
                yield commit

    def _onward(self, held: Held, commit: str, paths: Sequence[str]) -> Sequence[str]:
        """Where the commit that took it out of `paths` put it."""
        changes = self.past.changes(commit)
        if held["kind"] != "path":
            changed = [change.new for change in changes if change.status != "D"]
            return () if held["kind"] == "manager" else self.holders(held, changed, self.past.at(commit))
        inside = [change for change in changes if f"{change.old}/".startswith(f"{paths[0]}/")]
        homes = [
            change.new.removesuffix(change.old[len(paths[0]) :]) for change in inside if change.status == "R"
        ]
        best = max(homes, key=homes.count, default=None)
        return [best] if best and 2 * homes.count(best) > len(inside) else ()

    def _reason(self, held: Held, commit: str | None, paths: Sequence[str], found: Found) -> str:
        kind, text, path = held["kind"], held["text"], paths[0]
        before = self.past.at(f"{commit}^" if commit else self._head or "HEAD")
        after = self.past.at(commit) if commit else self._tree
        edit = _Edit(path, before.content(path), after.content(path))
        if kind == "task" and found.paths:
            return f"`{text}` left {path} for {found.paths[0]}"
        successor = edit.task_after(text) if kind == "task" else edit.word_after(held)
        is_there = successor and self.holders(held | {"text": successor, "tier": BARELY}, [path])
        if successor and is_there and redact(successor) == successor:
            return f"`{text}` became `{successor}`"
        if commit:
            return f"`{text}` was removed from {path}"
        elsewhere = "" if kind in ("task", "dependency", "server") else ", or anywhere else in the code"
        return f"`{text}` is no longer in {path}{elsewhere}"


class _Edit:
    """Two versions of a file, in which to see what took the place of something."""

    def __init__(self, path: str, before: bytes, after: bytes) -> None:
        self._name = path.rpartition("/")[2]
        self._before, self._after = before, after

    def task_after(self, command: str) -> str | None:
        """The new task that runs what the old one did, or else has a name much like it."""
        if not (task := task_in(command.split())):
            return None
        old, now = (listed_in(task.runner, self._name, content) for content in (self._before, self._after))
        new = [name for name in now if name not in old]
        alike = [name for name in new if now[name] == old.get(task.name) != ""]
        chosen = alike or get_close_matches(task.name, new, 1, 0.75)
        return command.removesuffix(task.name) + chosen[0] if chosen else None

    def word_after(self, held: Held) -> str | None:
        """The new word that stands where the old one did, in a line that is otherwise the same."""
        if held["kind"] not in ("name", "value", "flag"):
            return None
        old = _needle(held)
        lines = self._removed(old)
        votes = [word for line in lines for word in set(self._in_place_of(old, line))]
        best = max(votes, key=votes.count, default=None)
        if not best or not re.fullmatch(r"[A-Za-z_-][\w/-]{2,60}", best) or best in self._words_before:
            return None
        is_like = SequenceMatcher(None, old.lower(), best.lower()).ratio() >= 0.7
        dashes = "--" if held["kind"] == "flag" else ""
        return dashes + best.lstrip("-") if is_like or 2 * votes.count(best) > len(lines) else None

    @cached_property
    def _words_before(self) -> set[str]:
        return set(_TOKEN.findall(self._before.decode(errors="replace")))

    @cached_property
    def _added(self) -> list[list[str]]:
        known = set(self._before.split(b"\n"))
        lines = (line for line in self._after.split(b"\n") if line not in known)
        return [_TOKEN.findall(line[:500].decode(errors="replace")) for line in lines]

    def _removed(self, word: str) -> list[list[str]]:
        lines = [line for line in self._before.decode(errors="replace").split("\n") if word in line]
        return [_TOKEN.findall(line[:500]) for line in lines[:20]]

    def _in_place_of(self, word: str, old: list[str]) -> Iterator[str]:
        for new in (line for line in self._added if len(line) == len(old) > 2):
            differing = {(a, b) for a, b in zip(old, new, strict=True) if a != b}
            if len(differing) == 1 and (pair := differing.pop())[0].strip("/-") == word:
                yield pair[1].strip("/")


def _reference(held: Held) -> Reference:
    return Reference(held["kind"], held["text"])


def _folder(held: Held) -> str:
    """The folder from which a task or a package manager was found to work."""
    return held["paths"][0].rpartition("/")[0] if held["kind"] in ("task", "manager") else ""


def _needle(held: Held) -> str:
    """What every spelling of it has in common."""
    return held["text"].rpartition(" ")[2].removeprefix("--")


def _in(commit: str | None) -> str:
    return f" in {commit[:7]}" if commit else ""
