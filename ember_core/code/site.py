"""A static, read-only page for a repository's last commit.

It is made from a scratch index of the committed files, beside a scratch store that holds only summaries.
So nothing else can reach it, not even as a word in the search data.

Each table is cut into small files of gzipped JSON, `data/TABLE/N.bin`, and a key's hash says which one
holds it. A search loads only those of its words and its hits. site_files/data.js reads them.
"""

from __future__ import annotations

import gzip
import hashlib
import json
import re
import shutil
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ember_core.code import ranking
from ember_core.code.browse import tree
from ember_core.code.index import CHUNKS, SITE_MARK, CodeIndex
from ember_core.code.overview import code_map
from ember_core.code.scan import LISTING_SECONDS, Changes, apply_changes, sort_out, stamps
from ember_core.code.source import MAX_FILE_BYTES, read_file
from ember_core.code.summaries import export_summaries, import_summary
from ember_core.code.versions import index_summaries
from ember_core.code.views import Branch, WrittenSite
from ember_core.errors import EmberError
from ember_core.git.checkout import Checkout
from ember_core.git.history import History
from ember_core.git.run import run_git
from ember_core.project.project import Project, open_project
from ember_core.search.hybrid import EXACT_ROWS
from ember_core.syntax.roles import language_name
from ember_core.text import terms

MAP_BYTES = 8_000
CHUNKS_PER_PART = 128
_POSTINGS_PER_PART = 3_000
_NAMES_PER_PART = 300
_MAKER = "ember code site"
_ASSETS = Path(__file__).with_name("site_files")
_HOME_FOLDER = re.compile(r"(?:/home/|/Users/|\b[A-Za-z]:\\Users\\)[^\s/\\]+")


def write_site(
    index: CodeIndex, folder: str, progress: Callable[[int, int], None] | None = None
) -> WrittenSite:
    """Write the page into a folder that is new, empty or an earlier page's. Other files in that one stay."""
    target, commit = Path(folder).expanduser().resolve(), index.checkout.commit
    if not commit:
        raise EmberError(f"The page holds only committed files, and {index.checkout.root} has no commit.")
    try:
        _require_own(target)
        with _snapshot(index, commit, progress) as snapshot:
            name = index.repo or Path(index.checkout.root).name
            files = _write(snapshot, target, {"made_by": _MAKER, "name": name, "commit": commit})
        written = sum(file.stat().st_size for file in (target / "data").rglob("*.bin"))
    except OSError as error:
        raise EmberError(f"The page cannot be written to {target}: {error.strerror}.") from error
    return {"folder": str(target), "commit": commit, "files": files, "bytes": written}


def _require_own(target: Path) -> None:
    if not target.exists() or not any(target.iterdir()):
        return
    with suppress(OSError, ValueError, AttributeError):
        if json.loads((target / SITE_MARK).read_bytes()).get("made_by") == _MAKER:
            return
    raise EmberError(f"{target} has files that `ember code site` did not write. Name a new or empty folder.")


@contextmanager
def _snapshot(
    index: CodeIndex, commit: str, progress: Callable[[int, int], None] | None
) -> Iterator[CodeIndex]:
    with TemporaryDirectory(prefix="ember-site-") as scratch:
        checkout = Checkout(str(Path(scratch).resolve() / "files"))
        paths = list(_copy_committed(index.checkout, commit, checkout))
        with (
            open_project(Path(scratch, "home"), scratch) as project,
            CodeIndex(project, checkout, None, False) as copy,
        ):
            copy.is_snapshot = True
            _copy_summaries(index, project)
            changed, _ = apply_changes(copy, Changes(stamps(checkout, paths), []), progress=progress)
            if not changed:
                raise EmberError("The last commit has no source files. Commit some first.")
            index_summaries(copy, files_changed=True)
            yield copy


def _copy_committed(checkout: Checkout, commit: str, copy: Checkout) -> Iterator[str]:
    """Write out the commit's files that the index would hold, as git stores them, and yield their paths."""
    listed = run_git(checkout.root, "ls-tree", "-rzl", "--full-tree", commit, timeout=LISTING_SECONDS)
    if listed is None:
        raise EmberError(f"git cannot list the files of commit {commit[:8]}. Check that `git log` works.")
    entries = {path: about.split() for about, _, path in (row.partition("\t") for row in listed.split("\0"))}
    for path in sort_out(checkout, "\0".join(entries)).kept:
        mode, _, blob, size = entries[path]
        if not mode.startswith("100") or not size.isdecimal() or int(size) > MAX_FILE_BYTES:
            continue
        data = _if_unchanged(Path(checkout.root, path), blob, int(size))
        data = History(checkout).file_at(commit, path) if data is None else data
        if data is not None and copy.relative(path) == path:
            Path(copy.root, path).parent.mkdir(parents=True, exist_ok=True)
            Path(copy.root, path).write_bytes(data)
            yield path


def _if_unchanged(file: Path, blob: str, size: int) -> bytes | None:
    """The working copy, if it is the blob. That spares a process a file, and `git status` can be told to lie."""
    with suppress(OSError):
        if file.is_file() and file.stat().st_size == size:
            data = file.read_bytes()
            hashed = hashlib.new("sha1" if len(blob) == 40 else "sha256", b"blob %d\0%b" % (size, data))
            return data if hashed.hexdigest() == blob else None
    return None


def _copy_summaries(index: CodeIndex, project: Project) -> None:
    """An agent may have named this machine's folders in them."""
    root, home = (re.compile(re.escape(str(each)) + r"\b") for each in (index.checkout.root, Path.home()))
    with project.db:
        for row in export_summaries(index.project, everywhere=True):
            for field in ("summary", "description"):
                row[field] = _HOME_FOLDER.sub("~", home.sub("~", root.sub(".", row[field])))
            with suppress(EmberError):  # a secret, by a pattern newer than the summary
                import_summary(project, row)


def _write(index: CodeIndex, target: Path, about: dict[str, Any]) -> int:
    target.mkdir(parents=True, exist_ok=True)
    _replace(target / SITE_MARK, json.dumps(about).encode())  # first, so that a broken run can be repeated
    data = target / "data"
    if data.exists():
        shutil.rmtree(data)
    root = tree(index, depth=1_000)
    files = {node["path"]: node for node in _files(root)}
    postings, lengths = _postings(index)
    names = _definitions(index)
    parts = {
        "files": len(files),
        "terms": sum(map(len, postings.values())) // 2 // _POSTINGS_PER_PART + 1,
        "names": len(names) // _NAMES_PER_PART + 1,
    }
    _write_table(data / "files", parts["files"], files, lambda path: _file(index, files[path]))
    _write_table(data / "terms", parts["terms"], postings, lambda term: _packed(postings[term], lengths))
    _write_table(data / "names", parts["names"], names, names.get)
    for number, rows in groupby(_chunks(index), lambda row: row[0] // CHUNKS_PER_PART):
        _write_part(data / "chunks" / f"{number}.bin", {key: row for key, *row in rows})
    _write_part(data / "map.bin", code_map(index, budget=MAP_BYTES) | {"root": about["name"]})
    _write_part(data / "tree.bin", _outline(root, "file"))
    for asset in _ASSETS.iterdir():
        _replace(target / asset.name, asset.read_bytes())
    chunks = index.db.execute("SELECT count(*) FROM chunks").get
    sizes = {"chunks": chunks, "tokens": lengths.total(), "parts": parts, "chunksPerPart": CHUNKS_PER_PART}
    _replace(target / SITE_MARK, json.dumps({**about, **sizes, "rules": _rules()}).encode())
    return len(files)


def _rules() -> dict[str, Any]:
    """The numbers and lists by which a search ranks, so that the page has no copy of them."""
    named = {name: value for name, value in vars(ranking).items() if name.isupper() and name[0] != "_"}
    plain = {name: value for name, value in named.items() if isinstance(value, int | float | tuple)}
    return plain | {
        "ROLE_FACTORS": ranking.ROLE_FACTORS,
        "ROLE_WORDS": {role: sorted(words) for role, words in ranking.ROLE_WORDS.items()},
        "EXACT_ROWS": EXACT_ROWS,
        "STOP_WORDS": sorted(terms.STOP_WORDS),
        "MAX_QUERY_TERMS": terms.MAX_QUERY_TERMS,
        "MAX_TERM_LENGTH": terms.MAX_TERM_LENGTH,
    }


def _files(node: Branch) -> Iterator[Branch]:
    if node["kind"] == "file":
        yield node
    for child in node["children"] if node["kind"] == "directory" else ():
        yield from _files(child)


def _outline(node: Branch, last_kind: str = "") -> dict[str, Any]:
    """What the page shows of a node and of those inside it, down to nodes of `last_kind`."""
    shown = {key: node[key] for key in ("name", "kind", "start_line", "end_line", "summary", "description")}
    children = [_outline(child, last_kind) for child in node["children"]] if node["kind"] != last_kind else []
    return {key: value for key, value in shown.items() if value} | {"children": children}


def _file(index: CodeIndex, node: Branch) -> dict[str, Any]:
    source = read_file(index.checkout, node["path"])
    text = source.shown(1, len(source.lines)) if source else ""
    return _outline(node) | {"language": language_name(node["path"]), "text": text}


def _postings(index: CodeIndex) -> tuple[dict[str, array[int]], Counter[int]]:
    """For each term of the keyword index, its chunks and its weighted count in each; and each chunk's length."""
    weights = " ".join(f"WHEN '{column}' THEN {weight}" for column, weight in CHUNKS.weights.items())
    index.db.execute("CREATE VIRTUAL TABLE temp.instances USING fts5vocab (main, chunks_fts, instance)")
    postings: dict[str, array[int]] = defaultdict(lambda: array("I"))
    lengths: Counter[int] = Counter()
    for term, key, count, weighted in index.db.execute(
        f"SELECT term, doc, count(*), sum(CASE col {weights} END) FROM instances GROUP BY term, doc"
    ):
        postings[term].extend((key, int(weighted)))
        lengths[key] += count
    return postings, lengths


def _packed(postings: array[int], lengths: Counter[int]) -> list[int]:
    """Three numbers a chunk: its key less the one before, the term's count, and its length."""
    keys = postings[::2]
    rows = zip(keys, [0, *keys], postings[1::2], strict=False)
    return [number for key, before, count in rows for number in (key - before, count, lengths[key])]


def _definitions(index: CodeIndex) -> dict[str, list[list[Any]]]:
    names = defaultdict(list)
    for name, *row in index.db.execute(
        f"SELECT lower(name), {ranking.DEFINED_IN}, qualified, kind, start_line"
        " FROM nodes n JOIN files f USING (version) WHERE number > 0 ORDER BY length(qualified), path, start_line"
    ):
        names[name].append(row)
    return names


def _chunks(index: CodeIndex) -> Iterator[Any]:
    return index.db.execute(
        "SELECT key, path, role, start_line, end_line, kind, symbol, (SELECT key FROM chunks own"
        "  WHERE own.version = c.version AND c.implemented_at BETWEEN own.start_line AND own.end_line"
        "  AND own.summarises IS NULL) FROM chunks c JOIN versions ON id = version ORDER BY key"
    )


def _write_table(folder: Path, count: int, keys: dict[str, Any], value_of: Callable[[str], object]) -> None:
    parts: list[list[str]] = [[] for _ in range(count)]
    for key in keys:
        parts[zlib.crc32(key.encode()) % count].append(key)
    for number, part in enumerate(parts):
        _write_part(folder / f"{number}.bin", [[key, value_of(key)] for key in part])


def _write_part(file: Path, value: object) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    file.write_bytes(gzip.compress(text.encode(), 6, mtime=0))


def _replace(file: Path, content: bytes) -> None:
    file.unlink(missing_ok=True)  # it may be a link
    file.write_bytes(content)
