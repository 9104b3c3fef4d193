"""`ember forget --purge`: show what will be destroyed, ask, and name the copies that remain."""

from dataclasses import asdict

from ember_core.admin.copies import Remains
from ember_core.admin.purge import Reach, purge_everywhere, reach_of
from ember_core.cli.common import confirm_destruction
from ember_core.cli.output import print_json, say, warn
from ember_core.memory import queries
from ember_core.memory.record import Memory
from ember_core.project.project import Project
from ember_core.text.clean import counted, listed, one_line


def purge_memories(project: Project, ids: list[str], *, dry_run: bool, yes: bool, as_json: bool) -> None:
    memories = list({each.id: each for each in (queries.get(project.db, prefix) for prefix in ids)}.values())
    reach = reach_of(project, memories)
    if dry_run:
        would = {"purged": [], "dry_run": True, "would_purge": [memory.id for memory in memories]}
        print_json({**would, **asdict(reach)}) if as_json else say(_preview(memories, reach))
        return
    warn(_preview(memories, reach))
    confirm_destruction("Destroy this for good?", yes)
    left = purge_everywhere(project, memories)
    if as_json:
        print_json({"purged": [memory.id for memory in memories], **asdict(reach), **left._asdict()})
    else:
        say(f"Purged {', '.join(memory.short_id for memory in memories)}.")
        tell_remains(left)


def _preview(memories: list[Memory], reach: Reach) -> str:
    besides = [
        reach.earlier_texts and counted(reach.earlier_texts, "earlier text"),
        reach.turns_cut and f"the same words in {counted(reach.turns_cut, 'archived turn')}",
        any(memory.kind == "handoff" and memory.session for memory in memories)
        and f"what the session said until then ({counted(reach.turns_destroyed, 'turn')} archived so far)",
        reach.drafts and f"other drafts from it: {', '.join(each[:8] for each in reach.drafts)}",
    ]
    named = [f"{memory.short_id}: {one_line(memory.text, 80)}" for memory in memories]
    return "\n  ".join(["A purge destroys:", *named, *(each for each in besides if each)])


def tell_remains(left: Remains) -> None:
    for heading, names in (
        ("These backups still hold it", left.backups),
        ("It was shared. These files are yours to delete, and git's history may hold them", left.shared),
        ("These files still hold it", left.files),
        ("It was synced", left.sync),
        ("These memories say the same, or came from the same turns", [each[:8] for each in left.memories]),
    ):
        if names:
            say("\n  ".join([f"{heading}:", *names]))
    if left.turns:
        say(
            "It is too short to tell from other uses of its words, so these archived turns are as they were: "
            f"{listed(left.turns, 5)}. `ember archive delete SESSION --turns N` destroys one."
        )
