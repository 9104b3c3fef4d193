"""The phases that compare memories with each other. None of them changes a memory's text."""

from ember_core.dream.flags import unused_duplicates
from ember_core.dream.nearest import ISOLATED, uncompared
from ember_core.dream.run import Run
from ember_core.learning.conflicts import Flag, raise_flag
from ember_core.memory import queries
from ember_core.memory.journal import Change
from ember_core.memory.links import CONFLICTING, RELATED, add_link
from ember_core.memory.record import Memory
from ember_core.memory.verdicts import judged
from ember_core.project.project import Project
from ember_core.recall.hestia import coverage
from ember_core.text.statements import compare, statement
from ember_core.text.times import DAY, now

LINKS_EACH = 2
COMPARED = 0.6  # the least similarity: one swapped word moves a short text a long way
ALMOST_WHOLLY = 0.85
UNUSED_FOR = 30 * DAY


def link_isolated(run: Run) -> None:
    """Link each memory that has no link, such as an imported one, to those nearest to it."""
    for project in run.projects():
        for batch in uncompared(run, project, RELATED, ISOLATED):
            with Change(project, run.author, "link") as change:
                for memory, near in batch:
                    for other, _ in near[:LINKS_EACH]:
                        run.counts["links"] += link_once(change, memory, other, "related")


def link_once(change: Change, first: Memory, second: Memory, kind: str) -> bool:
    """Add a mutual link, unless the two have had it before: then somebody took it away."""
    sql = "SELECT 1 FROM journal WHERE memory = ? AND after ->> '$.link[0]' = ? AND after ->> '$.link[1]' = ?"
    had = change.db.execute(f"{sql} LIMIT 1", (*sorted((first.id, second.id)), kind)).get
    return not had and add_link(change, first.id, second.id, kind)


def flag_conflicts(run: Run) -> None:
    """Flag likely duplicates and contradictions, and link the contradictions."""
    for project in run.projects():
        for batch in uncompared(run, project, COMPARED):
            found = [
                _flag(m, other, cosine) for m, near in batch for other, cosine in near if _meet(m, other)
            ]
            with Change(project, run.author, "flag") as change:
                for flag in filter(_is_worth_keeping, found):
                    if raise_flag(project, flag, run.cycle.id) and flag.kind != "unclear":
                        run.counts[f"{flag.kind}s"] += 1
                        if flag.kind == "contradiction":
                            link_once(change, flag.older, flag.newer, "contradicts")


def _is_worth_keeping(flag: Flag) -> bool:
    return flag.kind != "unclear" or flag.similarity >= CONFLICTING


def _meet(first: Memory, second: Memory) -> bool:
    """Whether both can be recalled as statements in one place."""
    apart = first.scope == second.scope == "branch" and first.branch != second.branch
    return not apart and "question" not in (first.kind, second.kind)


def _flag(first: Memory, second: Memory, similarity: float) -> Flag:
    older, newer = sorted((first, second), key=lambda memory: (memory.created_at, memory.key))
    elsewhere = older.files and newer.files and set(older.files).isdisjoint(newer.files)
    kind, reason = ("unclear", "") if elsewhere else compare(older.text, newer.text, similarity)
    return Flag(older, newer, kind, reason, similarity)


def archive_shadowed(run: Run) -> None:
    """Archive unused memories that a newer one almost wholly covers, where nothing is lost by it."""
    for project in run.projects():
        safe = [
            (old, new) for old, new in run.in_time(shadowed(project)) if _loses_nothing(project, old, new)
        ]
        with Change(project, run.author, "archive shadowed") as change:
            for old, new in safe:
                if _is_as_read(project, old) and _is_as_read(project, new):
                    change.update(old, status="archived")
                    change.link(new.id, old.id, "supersedes")
                    run.counts["archived"] += 1


def shadowed(project: Project) -> list[tuple[Memory, Memory]]:
    """Unpinned memories long unused, each with a newer one that is flagged as its duplicate and can stand in."""
    pairs = {
        flag.older.key: (flag.older, flag.newer)
        for flag in (unused_duplicates(project, now() - UNUSED_FOR) if project.embedder else ())
        if coverage(project.settings.ranking, flag.similarity) >= ALMOST_WHOLLY
        and _can_stand_in(project, flag.newer, flag.older)
    }
    return list(pairs.values())


def _can_stand_in(project: Project, newer: Memory, older: Memory) -> bool:
    """Whether the newer memory is recalled wherever the older is, and for as long."""
    same_branch = older.scope == "branch" and older.branch == newer.branch
    as_wide = newer.scope == "global" or (
        older.scope != "global" and (newer.scope != "branch" or same_branch)
    )
    as_lasting = not newer.expires_at or bool(older.expires_at and older.expires_at <= newer.expires_at)
    return as_wide and as_lasting and judged(project, [newer])[0].servable


def _loses_nothing(project: Project, old: Memory, new: Memory) -> bool:
    """Whether `new` says what `old` does and is as trusted, and nobody has asked for `old` back."""
    trusted = old.unreviewed or not new.unreviewed
    was, says = statement(old.text), statement(new.text)
    keeps_all = was.specific <= says.terms and not says.terms < was.terms  # a mere excerpt replaces nothing
    repeats = _flag(old, new, 1.0).kind == "duplicate"
    return trusted and keeps_all and repeats and not _was_brought_back(project, old)


def _was_brought_back(project: Project, memory: Memory) -> bool:
    sql = "SELECT 1 FROM journal WHERE memory = ? AND before ->> 'status' = 'archived' LIMIT 1"
    return bool(project.db.execute(sql, (memory.id,)).get)


def _is_as_read(project: Project, memory: Memory) -> bool:
    current = queries.by_id(project.db, memory.id)
    return bool(current and (current.status, current.updated_at) == ("active", memory.updated_at))
