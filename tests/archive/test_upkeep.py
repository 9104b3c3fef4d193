import time
import tracemalloc

from ember_core.archive import ingest, transcript
from ember_core.archive.pauses import note_pause
from ember_core.archive.read import list_sessions, turns_since, vectors
from ember_core.archive.remove import remove_text
from ember_core.archive.store import open_archive
from ember_core.archive.upkeep import archive_sessions, embed_missing
from ember_core.memory.save import remember
from ember_core.project.author import Author
from ember_core.project.pause import pause_everywhere, pause_workspace
from ember_core.project.workspaces import absorb, named_workspace
from ember_core.recall.render import entry
from ember_core.text.fence import fence
from support.transcripts import load_rows, texts

KEY = "ghp_" + "a1B2" * 9


def test_a_missing_transcript_and_half_a_line_wait_for_the_next_read(archive, live):
    assert archive_sessions(archive)["turns"] == 0
    line = live.line("assistant", [{"type": "text", "text": "Reply B"}])
    live.agent("Reply A").append(line[:60])
    archive_sessions(archive)
    assert texts(archive) == ["Reply A"]
    live.append(line[60:])
    assert archive_sessions(archive) == {"transcripts": 1, "turns": 1, "unfinished": 0}
    assert texts(archive) == ["Reply A", "Reply B"]


def test_one_more_turn_is_all_that_is_read(archive, live, monkeypatch):
    for number in range(300):
        live.user(f"Step {number}")
    archive_sessions(archive)
    parsed, parse = [], transcript._parse
    monkeypatch.setattr(transcript, "_parse", lambda line: parsed.append(line) or parse(line))
    archive_sessions(archive)
    assert not parsed
    live.user("One more")
    assert archive_sessions(archive)["turns"] == 1
    assert len(parsed) == 2  # the first line says whose the file is


def test_memory_stays_flat_and_an_overlong_line_is_skipped(archive, live, monkeypatch):
    monkeypatch.setattr(transcript, "MAX_LINE", 2**20)
    live.user("Before").user([{"type": "image", "source": {"data": "A" * 10_000_000}}])
    for _ in range(200):
        live.tool("Read", {}, "x" * 100_000)
    live.user("After")
    tracemalloc.start()
    archive_sessions(archive)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert texts(archive) == ["Before", "After"]
    assert peak < 5 * 2**20


def test_a_shortened_or_rewritten_file_is_read_again_without_repeats(archive, live):
    first = live.user("One").path.read_text()
    live.user("Two").user("Three")
    archive_sessions(archive)
    live.path.write_text(first)
    live.user("Shorter")
    archive_sessions(archive)
    live.path.write_text(first)
    live.user("Another").user("Longer")
    archive_sessions(archive)
    assert texts(archive) == ["One", "Two", "Three", "Shorter", "Another", "Longer"]


def test_a_deadline_stops_the_read_and_the_next_goes_on(archive, live, monkeypatch):
    monkeypatch.setattr(ingest, "BATCH_TURNS", 2)
    for number in range(5):
        live.user(f"Step {number}")
    assert archive_sessions(archive, time.monotonic() - 1) == {"transcripts": 0, "turns": 0, "unfinished": 1}
    tally = ingest.ingest(
        archive, transcript.recognise(str(live.path)), archive.project.workspace.id, deadline=0
    )
    assert (tally.added, tally.finished) == (2, False)
    assert archive_sessions(archive)["turns"] == 3
    assert texts(archive) == [f"Step {number}" for number in range(5)]


def test_embers_own_output_is_not_archived(archive, live):
    memory = remember(archive.project, Author("user"), "Deploys go through marigold.\nNever by hand.").memory
    block = fence(entry(memory, 500))
    for _ in range(10):
        live.append(live.line("attachment", block, attachment={"type": "hook_additional_context"}))
        live.tool("mcp__ember__memory_recall", {"query": "deploy"}, block)
        live.command("ember recall deploy", memory.content).command("cat notes; false", block, code=1)
        live.user(block).agent(f"I recall:\n{block}").agent(f"As noted:\n{entry(memory, 500)}")
        archive_sessions(archive)
    assert set(texts(archive)) == {"ember recall deploy", "cat notes; false", "I recall:", "As noted:"}


def test_secrets_never_reach_the_file(archive, live, files_holding):
    live.user(f"Use {KEY}").agent(f"Using {KEY}").command(f"git push https://me:{KEY}@example.com/x")
    live.command(f"git commit -m {KEY}", f"{KEY}\n" + "noise\n" * 9000 + KEY, code=1)
    archive_sessions(archive)
    assert len(texts(archive)) == 5 and all("[redacted:" in text for text in texts(archive))
    assert files_holding("a1B2a1B2") == []


def test_nothing_is_archived_while_paused_or_switched_off(archive, live):
    project = archive.project
    live.user("Hello")
    pause_workspace(project, True)
    assert archive_sessions(archive)["turns"] == 0
    pause_workspace(project, False)
    pause_everywhere(project.home, True)
    assert archive_sessions(archive)["turns"] == 0
    pause_everywhere(project.home, False)
    project.settings.archive.transcripts = False
    assert archive_sessions(archive)["turns"] == 0
    project.settings.archive.transcripts = True
    assert archive_sessions(archive)["turns"] == 1


def test_what_was_said_during_a_pause_stays_out_after_it(archive, live):
    live.user("Before", at=time.time() - 5)
    note_pause(archive, True)
    time.sleep(0.01)
    live.user("Private")
    time.sleep(0.01)
    note_pause(archive, False)
    live.user("After", at=time.time() + 5)
    archive_sessions(archive)
    assert texts(archive) == ["Before", "After"]


def test_embers_own_model_calls_are_not_archived(archive, live, tmp_path):
    live.cwd = str(tmp_path / "ember-model-x1")
    live.user("Distil these sessions.")
    assert archive_sessions(archive)["turns"] == 0


def test_a_session_stays_whole_when_its_workspace_is_merged(archive, live):
    project = archive.project
    live.user("One")
    archive_sessions(archive)
    target = named_workspace(project.db, "everything")
    absorb(project.db, project.workspace.id, target.id)
    live.user("Two")
    with open_archive(project.elsewhere(target)) as merged:
        archive_sessions(merged)
        assert [(s.workspace, s.turns) for s in list_sessions(merged)] == [(target.id, 2)]


def test_a_cursor_gives_each_turn_once(archive, live):
    live.user("Build it").command("make", "no rule", code=2).command("make all")
    archive_sessions(archive)
    first = turns_since(archive, 0, limit=2)
    rest = turns_since(archive, first[-1].key)
    assert [(t.role, t.exit_code) for t in first + rest] == [
        ("user", None), ("command", 2), ("error", 2), ("command", 0),
    ]  # fmt: skip


def test_each_turn_is_embedded_once_and_again_if_it_changes(embedded_project):
    with open_archive(embedded_project) as archive:
        load_rows(archive, "The queue is full", "The code word is marigold")
        assert embed_missing(archive, deadline=0) == 0
        assert [embed_missing(archive), embed_missing(archive)] == [2, 0]
        load_rows(archive, "Drain it")
        remove_text(archive, "marigold")
        assert len(vectors(archive, [1, 2, 3])) == 1
        assert embed_missing(archive) == 2
        embedded_project.embedder.tag = "another model"
        assert embed_missing(archive) == 3
