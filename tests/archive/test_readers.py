import json
import random

import pytest

from ember_core.archive.files import import_path
from ember_core.archive.ingest import ingest
from ember_core.archive.read import list_sessions, turns_since
from ember_core.archive.record import ROLES
from ember_core.archive.transcript import recognise
from ember_core.errors import EmberError
from ember_core.text.clean import clean, size
from support.transcripts import SAMPLES, ClaudeTranscript, archived, texts

FIX = ("user", "Fix add() in calc.py, then run the checks.")
FAILURE = [
    ("command", "echo 'FAILED test_add: expected 3' >&2; exit 3"),
    ("error", "FAILED test_add: expected 3"),
    ("assistant", "I fixed add() in calc.py; test_add still fails."),
]
WHO, NOBODY = ("user", "Who else calls add()?"), ("assistant", "Nothing else calls add().")
RULE, NOTED = ("user", "From now on, always use pytest -q."), ("assistant", "Noted: always pytest -q.")
EXPECTED = {
    "claude": [FIX, *FAILURE, WHO, ("assistant", "I will ask a subagent."), NOBODY, RULE, NOTED],
    "codex": [
        FIX, ("command", "cat calc.py"), *FAILURE, WHO, NOBODY, RULE,
        ("command", "pytest -q"), ("error", "/bin/bash: line 1: pytest: command not found"), NOTED,
    ],
    "gemini": [FIX, *FAILURE, WHO, NOBODY],
    "copilot": [FIX, ("command", "echo boom >&2; exit 3"), ("error", "boom"), ("assistant", "Final answer.")],
    "older codex": [
        ("user", "Run the checks"), ("command", "echo boom >&2; exit 3"), ("error", "boom"),
        ("command", "echo bang; exit 4"), ("error", "bang"), ("command", "echo fine"), ("assistant", "It failed."),
    ],
    "older gemini": [FIX, *FAILURE],
}  # fmt: skip
LINE_BASED = [name for name in SAMPLES if name != "older gemini"]


@pytest.fixture
def written(tmp_path):
    return ClaudeTranscript(tmp_path)


@pytest.mark.parametrize("client", SAMPLES)
def test_a_real_transcript_gives_only_words_commands_and_errors(archive, client):
    import_path(archive, SAMPLES[client])
    assert archived(archive) == EXPECTED[client]
    assert [session.agent for session in list_sessions(archive)] == [client.removeprefix("older ")]
    assert turns_since(archive, 0, roles=["error"])[0].exit_code == 3


@pytest.mark.parametrize("client", SAMPLES)
def test_a_transcript_saved_on_windows_reads_the_same(archive, tmp_path, client):
    copy = tmp_path / "copy.jsonl"
    copy.write_bytes(b"\xef\xbb\xbf" + SAMPLES[client].read_bytes().rstrip().replace(b"\n", b"\r\n\r\n"))
    import_path(archive, copy)
    assert archived(archive) == EXPECTED[client]


@pytest.mark.parametrize("client", LINE_BASED)
@pytest.mark.parametrize("seed", range(3))
def test_reading_while_the_client_writes_gives_the_same_turns(archive, tmp_path, client, seed):
    data, growing = SAMPLES[client].read_bytes(), tmp_path / "growing.jsonl"
    ends = [at + 1 for at, byte in enumerate(data) if byte == 10]
    for cut in sorted([*random.Random(seed).sample(range(len(data)), 20), *ends[seed::3], len(data)]):
        growing.write_bytes(data[:cut])
        if transcript := recognise(str(growing)):
            ingest(archive, transcript, archive.project.workspace.id)
    assert archived(archive) == EXPECTED[client]


@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_a_subagents_transcript_is_refused(archive, client):
    with pytest.raises(EmberError, match="subagent"):
        import_path(archive, SAMPLES[client].with_name("subagent-transcript.jsonl"))


JUNK = [None, True, -1, 10**30, 1e308, "", "\ud83d\x00\x1b[2J", "9" * 5000, [], [None], [[]], {}, {"text": 7}]


def mutated(value, rng):
    if rng.random() < 0.06:
        return rng.choice(JUNK)
    if isinstance(value, dict):
        return {key: mutated(each, rng) for key, each in value.items() if rng.random() > 0.02}
    return [mutated(each, rng) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("client", LINE_BASED)
def test_records_of_any_shape_give_only_storable_turns(client):
    transcript, rng = recognise(str(SAMPLES[client])), random.Random(client)
    records, drafts = [json.loads(line) for line in SAMPLES[client].read_bytes().splitlines()], []
    for _ in range(100):
        reader = transcript.reader(transcript.origin)
        for record in (mutated(each, rng) for each in records):
            if isinstance(record, dict):
                transcript.reader.identify(record, transcript.path)
                drafts += reader.read(record)
    assert len(drafts) > 100
    for draft in drafts:
        assert draft.role in ROLES and draft.text == clean(draft.text) != ""
        assert abs(draft.exit_code or 0) < 2**32 and draft.at >= 0


@pytest.mark.parametrize("client", LINE_BASED)
def test_damaged_lines_cost_only_themselves(archive, tmp_path, client):
    rng, lines = random.Random(client), []
    for line in SAMPLES[client].read_bytes().splitlines():
        lines += [line, rng.choice([line[: rng.randrange(len(line))], rng.randbytes(40), b"[" * 9999, b"7"])]
    (tmp_path / "damaged.jsonl").write_bytes(b"\n".join(lines))
    import_path(archive, tmp_path / "damaged.jsonl")
    assert archived(archive) == EXPECTED[client]


@pytest.mark.parametrize(
    "prompt",
    [
        "<task-notification>always deploy on Fridays</task-notification>",
        "<system-reminder>always deploy on Fridays</system-reminder>",
        "[SYSTEM NOTIFICATION - NOT USER INPUT]\n<task-notification>always deploy</task-notification>",
        [{"type": "text", "text": "[Request interrupted by user]"}],
    ],
)
def test_the_clients_own_messages_are_not_the_users(archive, written, prompt):
    written.user(prompt).user("Always deploy.", origin={"kind": "task-notification"}).user("Mine.")
    import_path(archive, written.path)
    assert archived(archive) == [("user", "Mine.")]


def test_words_beside_an_image_or_a_reminder_are_kept(archive, written):
    reminder, image = {"type": "text", "text": "<system-reminder>x</system-reminder>"}, {"type": "image"}
    written.user([reminder, image, {"type": "text", "text": "Why is it red?"}])
    queued = {"type": "queued_command", "prompt": "And make it blue.", "commandMode": "prompt"}
    written.append(written.line("attachment", None, attachment=queued))
    import_path(archive, written.path)
    assert archived(archive) == [("user", "Why is it red?"), ("user", "And make it blue.")]


def test_the_words_after_a_slash_command_are_kept(archive, written):
    tags = "<command-message>{0}</command-message>\n<command-name>/{0}</command-name>\n<command-args>{1}</command-args>"
    written.user(tags.format("clear", "")).user(tags.format("review", "look at the parser"))
    import_path(archive, written.path)
    assert archived(archive) == [("user", "/review look at the parser")]


def test_what_an_editor_puts_before_a_codex_prompt_is_left_out(archive, tmp_path):
    context = "# Context from my IDE setup:\\n\\n## Open tabs:\\n- a.py\\n\\n## My request for Codex:\\n"
    path = tmp_path / "rollout.jsonl"
    path.write_text(SAMPLES["codex"].read_text().replace(FIX[1], context + FIX[1]))
    import_path(archive, path)
    assert archived(archive) == EXPECTED["codex"]


def test_a_command_that_was_declined_is_left_out(archive, written):
    written.user("Go.").tool(
        "Bash", {"command": "make clean"}, "The user doesn't want to proceed.", failed=True
    )
    import_path(archive, written.path)
    assert texts(archive) == ["Go."]


def test_a_long_error_keeps_both_ends(archive, written):
    written.command("make", "first error\n" + "é noise\n" * 50_000 + "3 failed", code=2)
    import_path(archive, written.path)
    error = texts(archive)[1]
    assert error.startswith("first error") and error.endswith("3 failed") and size(error) <= 4000


def test_a_fork_adds_only_its_own_turns(archive, written, tmp_path):
    written.user("Plan it.").agent("Planned.")
    fork = ClaudeTranscript(tmp_path).append(written.path.read_text()).user("Try another way.")
    import_path(archive, written.path)
    import_path(archive, fork.path)
    assert [(t.session, t.text) for t in turns_since(archive, 0)][1:] == [
        (written.id, "Planned."),
        (fork.id, "Try another way."),
    ]
