"""From the bytes on stdin to the bytes for stdout: open the project, call the handler, tell of faults."""

from __future__ import annotations

import os
import sys
import time

from ember_core import quickjson
from ember_core.process import QUIET_VARIABLE, start_worker
from ember_core.project.pause import paused_everywhere
from ember_core.settings.load import last_good_settings
from ember_core.settings.paths import NOTICE_FILE, find_home
from ember_core.text.clean import size
from ember_hooks import wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ember_core.project.project import Project
    from ember_core.project.session import Session

    Handler = Callable[[wire.Call, Session], None]

CHECK_SECONDS = 5.0  # a memory whose freshness is not checked by then is withheld
HANDED_BYTES = 9000
SPEAKING = ("session_start", "prompt")  # the other hooks leave their faults for these to tell
IDLE = ("session_start", "session_end")  # these alone do not make a folder a workspace
SPOOLED = (
    "The store is locked or cannot be written, so notes on this session wait beside it. Run `ember doctor`."
)


def answer(event: str, handle: Handler, client: str, home: str | None) -> bytes:
    home, call = find_home(home), _kind_of(client)({})
    if os.environ.get(QUIET_VARIABLE):
        return b""
    try:
        call = _read(call)
        if call.payload.get("ember_probe"):
            return _probe(home)
        if call.is_ours(event) and not call.comes_twice() and not paused_everywhere(home):
            _handle(call, event, handle, home)
    except Exception as error:
        from ember_hooks.notices import report

        call.problems.append(report(home, event, error))
    if call.problems or (
        event in SPEAKING and call.was_handled and os.path.exists(os.path.join(home, NOTICE_FILE))
    ):
        from ember_hooks import notices

        if event in SPEAKING and call.shows_messages:
            call.messages[:0] = notices.untold(
                home, call.session_id, call.problems, insist=event == SPEAKING[0]
            )
        elif call.problems:
            notices.postpone(home, call.problems[0])
    return call.reply()


def _kind_of(client: str) -> type[wire.Call]:
    """A client without a module of its own is taken to speak as Claude Code does."""
    try:
        kind: type[wire.Call] = __import__(f"ember_hooks.clients.{client}", fromlist=["CALL"]).CALL
    except ImportError:
        return type("Call", (_kind_of("claude"),), {"client": client})
    return kind


def _read(expected: wire.Call) -> wire.Call:
    """The call on stdin, as that of the client which really made it."""
    payload, digest = wire.read_payload(sys.stdin.buffer)
    call = type(expected)(payload)
    if stand_in := call.stand_in():
        call = _kind_of(stand_in)(payload)
    call.installed_for, call.digest = expected.client, digest
    return call


def _handle(call: wire.Call, event: str, handle: Handler, home: str) -> None:
    from ember_core.git.checkout import find_checkout
    from ember_core.project.author import agent_name
    from ember_core.project.project import open_project
    from ember_core.project.session import Session
    from ember_core.store.connection import OutdatedStoreError, close_quickly

    settings, problem = last_good_settings(home)
    try:
        project = started = open_project(home, call.folder(), hook_settings=settings)
    except OutdatedStoreError:
        start_worker(home)
        raise
    if project.workspace.paused:
        return
    has_entered = False
    if not started.checkout.is_git or find_checkout(call.cwd).root != started.checkout.root:
        project, has_entered = _follow_agent(call, event, started)
    if event not in IDLE:
        project.workspace.register()
    project.in_hook = project.starts_encoder = True
    project.deadline = time.monotonic() + CHECK_SECONDS
    agent, context = agent_name(call.client), call.subagent
    session = Session(
        project, call.session_id, agent, context=context, transcript=call.transcript, call=call.digest
    )
    session.client = call.client
    if has_entered or project.workspace.paused:
        session.note("entered", start=Session(started, "", "").root)
    if project.workspace.paused:
        session.save()  # so that its next prompts, and its transcript, are known to be of a paused project
        return
    call.was_handled = True
    try:
        handle(call, session)
        if has_entered and event in ("prompt", "tool"):
            _brief_late(call, session)
        if call.context_events:
            _hand_on(call, session)
        call.problems += project.remarks
    finally:
        if not session.save():  # this event has reached Ember twice, and the other call answered it
            call.context, call.messages = "", []
        without_model = project.expects_vectors and project.keyword_only
        faults = (
            problem,
            session.spooled and SPOOLED,
            without_model and f"Recall is by keyword only. {without_model}",
        )
        call.problems += [fault for fault in faults if fault]
        if call.wants_worker or project.wants_worker:
            project.db.close()  # the worker folds the WAL in
            start_worker(home)
        else:
            close_quickly(project.db)


def _follow_agent(call: wire.Call, event: str, started: Project) -> tuple[Project, bool]:
    """The project that an agent works in, below where it was started; and whether it has only now got there."""
    from ember_core.project.parent import enter, last_worked_in, project_at_work

    paths = [call.cwd] if os.path.realpath(call.cwd) != started.checkout.root else []
    if not started.checkout.is_git:
        if event == "tool":
            from ember_hooks.tool_use import ToolUse

            use = ToolUse(call, started.checkout)
            paths[:0] = [*use.edited, *use.read]
        paths += last_worked_in(started, call.session_id)
    project = project_at_work(started, paths)
    return project, project is not started and enter(started, project, call.session_id)


def _brief_late(call: wire.Call, session: Session) -> None:
    from ember_core.recall.briefing import briefing

    opening = briefing(session, "startup", taken=len(call.context.encode("utf-8", "replace")))
    call.context = "\n".join(filter(None, [opening, call.context]))


def _hand_on(call: wire.Call, session: Session) -> None:
    """Hold back what this event cannot carry, and give what earlier ones could not, as far as it fits."""
    events = session.events("held")
    held = events[-1].data if events else {"texts": [], "messages": []}
    texts, messages = list(filter(None, [*held["texts"], call.context])), held["messages"] + call.messages
    given: list[str] = []
    while call.takes_context and texts and (not given or size("".join([*given, texts[0]])) <= HANDED_BYTES):
        given.append(texts.pop(0))
    call.context = "\n".join(given)
    call.messages, messages = (messages, []) if call.shows_messages else ([], messages)
    if held != {"texts": texts, "messages": messages}:
        session.note("held", texts=texts, messages=messages)


def _probe(home: str) -> bytes:
    """The doctor's question: would this very command line work? Nothing is noted."""
    from ember_core.store.connection import open_store

    try:
        outcome = last_good_settings(home)[1] or "ok"
        open_store(home, hook=True).close()
    except Exception as error:
        outcome = str(error) or repr(error)
    return quickjson.dumps({"ember_probe": outcome}).encode("utf-8", "replace")
