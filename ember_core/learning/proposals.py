"""The one way in which the cycle adds text: a pending memory with its evidence, offered once."""

from collections.abc import Sequence
from dataclasses import dataclass

from ember_core.errors import EmberError
from ember_core.freshness.anchorer import Anchorer
from ember_core.freshness.anchors import spec_of
from ember_core.learning.known import is_known
from ember_core.learning.marks import mark_offered, was_offered
from ember_core.learning.quotes import Evidence
from ember_core.learning.run import Run
from ember_core.memory.fields import checked, new_memory
from ember_core.memory.journal import Change
from ember_core.memory.purge import was_purged
from ember_core.memory.record import Memory
from ember_core.memory.save import settle
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.project.workspaces import roots_of
from ember_core.text.digest import digest
from ember_core.text.limits import check_limit
from ember_core.text.statements import statement

MAX_PROPOSAL = 1000  # characters
CONFIDENCE = 0.8


@dataclass(frozen=True)
class Proposal:
    content: str
    kind: str
    why: str
    evidence: list[Evidence]
    subjects: Sequence[str] = ()  # what it is about; a later proposal about any of them is the same one
    sources: Sequence[Memory] = ()  # it is linked to these, and goes stale with them


def fingerprint(text: str) -> str:
    """A hash that ignores word order, inflection and punctuation, but not negation."""
    said = statement(text)
    return digest(repr((sorted(said.affirmed), sorted(said.denied))))


def inbox_room(project: Project) -> int:
    """How many more proposals the workspace's inbox takes."""
    waiting = project.db.execute(
        "SELECT count(*) FROM memories WHERE workspace = ? AND status = 'pending' AND kind != 'handoff'"
        " AND source IN ('dream', 'agent') AND details -> 'evidence' NOT NULL",
        (project.workspace.id,),
    ).get
    return max(int(project.settings.dream.max_waiting - waiting), 0)


def room(run: Run, project: Project) -> int:
    """How many more proposals this cycle may make in a workspace."""
    return min(project.settings.dream.proposals_per_cycle - run.cycle.proposed, inbox_room(project))


def propose(run: Run, project: Project, proposal: Proposal) -> bool:
    """Put a proposal in the inbox, if there is room and it is new and fit to store."""
    if room(run, project) <= 0:
        return False
    try:
        save(project, run.author, proposal)
    except EmberError:
        return False
    run.cycle.proposed += 1
    run.counts["proposed"] += 1
    return True


def save(project: Project, author: Author, proposal: Proposal) -> Memory:
    """Store a proposal as a pending memory, or raise an EmberError that says why not."""
    check_limit("The proposal", len(proposal.content), MAX_PROPOSAL)
    memory = new_memory(
        project, author, **checked(content=proposal.content, kind=proposal.kind), status="pending",
        confidence=CONFIDENCE, details={"why": proposal.why, "evidence": proposal.evidence},
    )  # fmt: skip
    subjects = [fingerprint(memory.content), *proposal.subjects]
    is_old = any(was_offered(project, subject) for subject in subjects) or was_purged(project, memory)
    if is_old or is_known(project, memory.content, besides=proposal.sources):
        raise EmberError("This is stored already, or has been proposed before.")
    memory.session = next((str(each["session"]) for each in proposal.evidence if "session" in each), None)
    memory.anchors = _anchors(project, memory, proposal.sources)
    with Change(project, author, "propose") as change:
        change.insert(memory)
        for source in proposal.sources:
            change.link(memory.id, source.id, "derived-from")
        for subject in subjects:
            mark_offered(project, subject)
    return settle(change, memory).memory


def _anchors(project: Project, memory: Memory, sources: Sequence[Memory]) -> list[dict[str, object]]:
    has_checkout = roots_of(project.db, project.workspace.id)
    own = Anchorer(project.checkout).anchor(memory.text, ()) if has_checkout else []
    inherited = [anchor for source in sources for anchor in source.anchors]
    return list({spec_of(anchor): anchor for anchor in [*own, *inherited]}.values())
