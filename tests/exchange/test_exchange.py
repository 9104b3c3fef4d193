import json

import pytest

from support.machines import Machine
from support.repos import Repo

pytestmark = pytest.mark.usefixtures("keyword_only")


@pytest.fixture
def laptop(ember, repo, tmp_path):
    repo.write("upload.py", "def retry_upload(tries=3):\n    return tries\n")
    repo.commit()
    return Machine(tmp_path / "laptop", repo)


def carry(source, target, *options):
    return target.json("import", "-", *options, input=source("export").stdout)


def exported(machine):
    return [{**json.loads(line), "workspace": None} for line in machine("export").stdout.splitlines()]


def test_everything_arrives_and_a_second_import_adds_nothing(ember, laptop):
    first = ember.json(
        "remember", "retry_upload gives up after 3 tries.", "--file", "upload.py", "--tag", "net"
    )["id"]
    ember(
        "link",
        first,
        ember.json("remember", "数据\u2028库 🎉", "--global", "--pin")["id"],
        "--kind",
        "contradicts",
    )
    ember("supersede", ember.json("remember", "Old.", "--branch", "--expires", "30d")["id"], "New.")
    ember("forget", ember.json("remember", "Gone.")["id"])
    assert carry(ember, laptop, "--approve")["added"] == 5
    assert laptop("export").stdout.count("\n") == 5
    assert exported(laptop) == exported(ember)
    assert carry(ember, laptop, "--approve")["skipped"] == carry(laptop, ember, "--approve")["skipped"] == 5
    laptop.repo.write("upload.py", "def retry_upload(tries=5):\n    return tries\n")
    assert laptop.json("show", first)["freshness"] == "stale"


def test_imports_wait_for_review(ember, laptop):
    ember("remember", "A fact.")
    carry(ember, laptop)
    assert (laptop.contents("list"), laptop.contents("proposals")) == ([], ["A fact."])
    assert [each["reviewed_at"] for each in laptop.json("proposals")] == [
        None
    ]  # a review elsewhere is none here
    carry(ember, laptop, "--approve")
    assert laptop.contents("list") == ["A fact."]


def test_a_one_sided_change_follows_and_never_goes_back(ember, laptop):
    edited, forgotten = (ember.json("remember", text)["id"] for text in ("First.", "Other."))
    old = ember("export").stdout
    carry(ember, laptop, "--approve")
    laptop("edit", edited, "Second.")
    laptop("forget", forgotten)
    assert carry(laptop, ember, "--approve")["updated"] == 2
    ember("import", "-", "--approve", input=old)
    assert (ember.contents("list"), ember.contents("proposals")) == (["Second."], [])


def test_a_conflicting_edit_goes_to_the_inbox_once(ember, laptop):
    memory = ember.json("remember", "First.")["id"]
    carry(ember, laptop, "--approve")
    ember("edit", memory, "Mine.")
    laptop("edit", memory, "Theirs.")
    assert [carry(laptop, ember, "--approve")["conflicts"] for _ in range(2)] == [1, 0]
    assert (ember.contents("list"), ember.contents("proposals")) == (["Mine."], ["Theirs."])
    ember("approve", "--all")
    assert ember.contents("list") == ["Theirs."]


def test_a_purged_memory_does_not_come_back(ember, laptop):
    memory = ember.json("remember", "Something private.")["id"]
    carry(ember, laptop, "--approve")
    ember("forget", memory, "--purge", "--yes")
    laptop("edit", memory, "Something private, reworded.")
    carry(laptop, ember, "--approve")
    ember("import", "-", "--approve", input='{"content": "Something private."}')
    assert ember.json("list", "--status", "all") == []


def test_all_workspaces_travel_and_find_their_clones(ember, repo, laptop, tmp_path):
    repo.git("remote", "add", "origin", "git@example.com:team/shop.git")
    ember("remember", "Of the shop.")
    ember("remember", "Of notes.", "--workspace", "notes")
    laptop("import", "-", "--approve", input=ember("export", "--all").stdout)
    assert laptop.contents("list") == []
    laptop.repo = Repo.create(tmp_path / "later")
    laptop.repo.git("remote", "add", "origin", "https://example.com/team/shop")
    assert laptop.contents("list") == ["Of the shop."]
    assert laptop.contents("list", "--workspace", "notes") == ["Of notes."]


def test_a_file_as_people_save_it_reads_the_same(ember):
    rows = '\ufeff{"Content": "One.", "Kind": "DECISION", "tags": "a, b", "expires": "31 March 2099"}\r\n\r\n  \r\n'
    ember("import", "-", "--approve", input=rows.encode())
    [memory] = ember.json("list")
    assert (memory["kind"], memory["tags"], memory["expires_at"][:10]) == (
        "decision",
        ["a", "b"],
        "2099-03-31",
    )


def test_refused_rows_are_listed_and_the_rest_go_in(ember):
    bad = {
        "{": "not JSON",
        "[1]": "one JSON object",
        '{"title": "x"}': "content: Field required",
        '{"content": "x", "kind": "rumour"}': "Unknown kind",
        '{"content": "x", "importance": 7}': "between 0 and 1",
        '{"content": "x", "files": ["../outside"]}': "outside",
        '{"content": "x", "anchors": [{"path": 3}]}': "nchor",
        '{"content": "x", "details": ' + "[" * 5000: "recursion limit",
        json.dumps({"content": "ghp_" + "a1B2" * 9}): "GitHub token",
        " " * (4 * 2**20 + 1): "longer than",
    }
    errors = ember("import", "-", input="\n".join([*bad, '{"content": "Good."}'])).stderr.splitlines()
    for number, message in enumerate(bad.values(), 1):
        assert errors[number - 1].startswith(f"-:{number}: ")
        assert message in errors[number - 1]
    assert ember.contents("proposals") == ["Good."]
    assert "not UTF-8" in ember("import", "-", input='{"content": "x"}'.encode("utf-16"), code=1).stderr


def test_an_import_is_undone_as_a_whole(ember):
    ember(
        "import", "-", "--approve", input="\n".join(json.dumps({"content": f"Row {n}."}) for n in range(450))
    )
    assert len(ember.json("undo")) == 450
    assert ember.json("list") == []


@pytest.mark.parametrize("back", [["undo"], ["edit", "--content", "First.", "--id"]])
def test_going_back_to_an_earlier_text_travels_like_any_edit(ember, laptop, back):
    memory = ember.json("remember", "First.")["id"]
    ember("edit", memory, "Second.")
    carry(ember, laptop, "--approve")
    ember(*back, memory)
    carry(laptop, ember, "--approve")
    carry(ember, laptop, "--approve")
    assert ember.contents("list") == laptop.contents("list") == ["First."]


def test_an_edit_on_one_side_and_a_successor_on_the_other_meet_in_the_inbox(ember, laptop):
    memory = ember.json("remember", "First.")["id"]
    carry(ember, laptop, "--approve")
    ember("supersede", memory, "Successor.")
    laptop("edit", memory, "Edited.")
    theirs = laptop("export").stdout
    assert carry(ember, laptop, "--approve")["conflicts"] == 1
    assert (laptop.contents("list"), laptop.contents("proposals")) == (["Edited."], ["Successor."])
    ember("import", "-", "--approve", input=theirs)
    assert (ember.contents("list"), ember.contents("proposals")) == (["Successor."], ["Edited."])


def test_an_undone_import_is_no_verdict_on_its_memories(ember, laptop):
    memory = ember.json("remember", "A fact.")["id"]
    for _ in range(2):
        assert carry(ember, laptop)["added"] == 1
        laptop("undo")
        carry(laptop, ember)
    assert carry(ember, laptop, "--approve")["added"] == 1
    assert ember.contents("list") == laptop.contents("list") == ["A fact."]
    laptop("forget", memory)
    assert carry(ember, laptop, "--approve")["skipped"] == 1


def test_an_old_handoff_that_was_just_imported_is_not_archived_as_a_neglected_draft(ember):
    row = {"content": "Goal: ship.", "kind": "handoff", "source": "hook", "updated_at": "2020-01-01"}
    ember("import", "-", input=json.dumps(row))
    ember("dream")
    assert ember.contents("proposals") == ["Goal: ship."]


def test_an_array_over_many_lines_is_refused_whole(ember):
    errors = ember("import", "-", input='[\n{"content": "a"},\n{"content": "b"}\n]', code=1).stderr
    assert (errors.count("-:"), ember.json("proposals")) == (1, [])


def test_a_memory_whose_repository_is_not_on_this_machine_keeps_its_anchors(ember, repo, laptop):
    repo.git("remote", "add", "origin", "git@example.com:team/shop.git")
    memory = ember.json("remember", "retry_upload gives up after 3 tries.", "--file", "upload.py")["id"]
    laptop("import", "-", "--approve", input=ember("export", "--all").stdout)
    assert "no checkout here" in laptop("confirm", memory, code=1).stderr
    assert "cannot be checked" in laptop("show", memory).stdout


def fields(machine, memory, *names):
    shown = machine.json("show", memory)
    return [shown[name] for name in names]


def test_each_field_merges_by_itself(ember, laptop):
    memory = ember.json("remember", "Deploys happen on Friday.", "--tag", "old")["id"]
    carry(ember, laptop, "--approve")
    laptop("edit", memory, "--tag", "old", "--tag", "theirs", "--importance", "0.2")
    laptop("forget", memory)
    ember("edit", memory, "--tag", "mine", "--kind", "decision")
    carry(ember, laptop, "--approve")
    carry(laptop, ember, "--approve")
    for machine in (ember, laptop):
        merged = fields(machine, memory, "status", "tags", "kind", "importance")
        assert merged == ["forgotten", ["mine", "theirs"], "decision", 0.2]


def test_a_copy_that_waits_for_review_takes_nothing_out_of_use(ember, laptop):
    memory = ember.json("remember", "Prices are kept in cents.")["id"]
    carry(ember, laptop)
    laptop("edit", memory, "--tag", "money")
    carry(laptop, ember, "--approve")
    assert fields(ember, memory, "status", "tags") == ["active", ["money"]]
    assert ember.json("show", memory)["reviewed_at"]


def test_a_wrong_clock_decides_nothing(ember, laptop, monkeypatch):
    with monkeypatch.context() as clock:
        clock.setattr("time.time", lambda: 4e9)
        memory = ember.json("remember", "A fact.", "--importance", "0.9")["id"]
    carry(ember, laptop, "--approve")
    laptop("edit", memory, "--importance", "0.1")
    carry(ember, laptop, "--approve")
    carry(laptop, ember, "--approve")
    assert fields(ember, memory, "importance") == fields(laptop, memory, "importance") == [0.1]


def test_a_row_from_the_first_release_merges_by_field_too(ember):
    memory = ember.json("remember", "A fact.")["id"]
    row = {
        **json.loads(ember("export").stdout),
        "versions": None,
        "tags": ["ops"],
        "updated_at": "2099-01-01",
    }
    ember("edit", memory, "--importance", "0.2")
    ember("forget", memory)
    ember("import", "-", "--approve", input=json.dumps(row))
    assert fields(ember, memory, "status", "tags", "importance") == ["forgotten", ["ops"], 0.2]


def test_an_undone_update_neither_spreads_nor_keeps_the_file_out(ember, laptop):
    memory = ember.json("remember", "First.")["id"]
    carry(ember, laptop, "--approve")
    ember("edit", memory, "Second.", "--tag", "new")
    carry(ember, laptop, "--approve")
    laptop("undo")
    assert carry(laptop, ember, "--approve")["skipped"] == 1
    carry(ember, laptop, "--approve")
    assert (
        fields(ember, memory, "content", "tags")
        == fields(laptop, memory, "content", "tags")
        == ["Second.", ["new"]]
    )


def test_an_import_neither_lifts_nor_spreads_a_pause(ember, repo, laptop):
    for checkout in (repo, laptop.repo):
        checkout.git("config", "remote.origin.url", "git@example.com:team/shop.git")
    ember("remember", "Of the shop.")
    laptop("remember", "Also of the shop.")
    ember("pause")
    for source, target in ((ember, laptop), (laptop, ember)):
        target("import", "-", "--approve", input=source("export", "--all").stdout)
    assert [(each.json("status")["paused"], len(each.json("list"))) for each in (ember, laptop)] == [
        (True, 2),
        (False, 2),
    ]


def test_a_failed_export_leaves_the_last_one_whole(ember, project, tmp_path):
    ember("remember", "A fact.")
    damaged = ember.json("remember", "Another.")["id"]
    ember("export", file := tmp_path / "all.jsonl")
    before = file.read_text()
    project.db.execute("UPDATE memories SET tags = '{' WHERE id = ?", (damaged,))
    ember("export", file, code=1)
    assert (file.read_text(), list(tmp_path.glob("*.tmp"))) == (before, [])


@pytest.mark.parametrize("save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_markdown_export_imports_again_with_nothing_lost(ember, laptop, tmp_path, save):
    odd = "## Not a title\n\n<!-- ember:memory {} -->\n\\<!-- ember:x\n```\n- open --> fence"
    ember("remember", odd, "--title", "Fact: odd", "--tag", "a-->b")
    ember(
        "forget", ember.json("remember", "retry_upload gives up after 3 tries.", "--file", "upload.py")["id"]
    )
    file = tmp_path / "notes.md"
    assert ember.json("export", file, "--format", "markdown")["rows"] == 2
    assert "## Fact, forgotten\n\nretry_upload gives up" in file.read_text()
    file.write_bytes(save(file.read_text()).encode())
    laptop("import", file, "--approve")
    assert exported(laptop) == exported(ember)


def test_a_text_that_was_edited_in_a_markdown_export_is_taken(ember):
    ember("remember", "First.")
    edited = ember("export", "--format", "markdown").stdout.replace("First.", "Second.")
    ember("import", "-", "--approve", input=edited)
    assert ember.contents("list", "--status", "all") == ["Second."]


def test_json_lines_under_a_markdown_name_get_a_warning_and_import_again(ember, laptop, tmp_path):
    ember("remember", "A fact.")
    assert "--format markdown" in ember("export", tmp_path / "notes.md").stderr
    laptop("import", tmp_path / "notes.md", "--approve")
    assert exported(laptop) == exported(ember)
