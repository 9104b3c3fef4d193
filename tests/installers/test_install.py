import json
import os
import random
import stat
from dataclasses import replace
from pathlib import Path

import pytest

from ember_installers import files
from ember_installers.clients import CLIENTS, HOOK_CLIENTS
from ember_installers.commands import words_of
from ember_installers.install import hooks_file, install_hooks, install_mcp, mcp_files
from ember_installers.installed import installed_hooks, installed_server
from ember_installers.jsonc import Document
from support.configs import Scribe, random_object

CLAUDE, CODEX, GEMINI, *_ = HOOK_CLIENTS.values()
FOREIGN = {"type": "command", "command": "notify-send done"}
TOML_PARTS = [
    '[mcp_servers.a]\ncommand = "a" # mine\n',
    "\n# about profiles\n[profiles.fast]\nlevel = 1.50\n",
    '[projects."/a b"]\ntrust_level = "trusted"\n\n\n',
    '[[skills]]\ntext = """\n[mcp_servers.ember]\n"""\n',
    "# the end",
]


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2)).encode())
    return path


def load(path):
    return Document(path.read_text(encoding="utf-8-sig")).data


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def everything(setup, client, **options):
    hooks = [install_hooks(setup, client, **options)] if client.hooks else []
    return {outcome.action for outcome in hooks + install_mcp(setup, client, **options)}


def random_settings(rng, client):
    data = {} if client is CODEX else random_object(rng)
    if client.hooks and rng.random() < 0.7:
        events = rng.sample([event.name for event in client.hooks.events], rng.randrange(4))
        data["hooks"] = {event: [{"hooks": [FOREIGN]}] * rng.randrange(3) for event in events}
    if client is not CODEX and rng.random() < 0.7:
        data[client.mcp_key] = {"other": random_object(rng)} if rng.random() < 0.6 else {}
    scribe = Scribe(rng, comments=client.syntax.comments, trailing_commas=client.syntax.trailing_commas)
    return rng.choice(["", "", files.BOM]) + scribe.document(data)


def random_toml(rng):
    head = rng.choice(["", 'model = "x"\n', 'mcp_servers.b.command = "b"\nmodel = "x"\n'])
    text = head + "".join(part for part in TOML_PARTS if rng.random() < 0.5)
    return rng.choice(["", files.BOM]) + text.replace("\n", rng.choice(["\n", "\r\n"]))


def is_subsequence(short, long):
    remaining = iter(long)
    return all(byte in remaining for byte in short)


@pytest.mark.parametrize("client", CLIENTS.values(), ids=CLIENTS)
def test_install_only_inserts_and_removal_gives_back_the_same_bytes(setup, home, client, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)
    paths = {*mcp_files(setup, client), *([hooks_file(setup, client)] if client.hooks else [])}
    paths = {path for path in paths if path.suffix != ".js"}
    for seed in range(40):
        rng = random.Random(seed)
        for path in sorted(paths):
            put(path, random_toml(rng) if path.suffix == ".toml" else random_settings(rng, client))
        before = snapshot(home)

        assert everything(setup, client) == {"installed"}, seed
        installed = snapshot(home)
        for path in paths:
            assert is_subsequence(before[path].removeprefix(files.BOM.encode()), installed[path]), seed
        assert everything(setup, client) == {"unchanged"}, seed
        assert snapshot(home) == installed, seed

        assert everything(setup, client, remove=True) == {"removed"}, seed
        assert snapshot(home) == before, seed


def test_removal_leaves_no_file_or_folder_where_there_was_none(setup, home):
    for client in CLIENTS.values():
        assert everything(setup, client) == {"installed"}
        for path in mcp_files(setup, client):
            assert words_of(installed_server(client, path))[-1] == client.name
    for client in CLIENTS.values():
        assert everything(setup, client, remove=True) == {"removed"}
        assert everything(setup, client, remove=True) == {"absent"}
    assert snapshot(home) == {}


def test_what_the_user_changed_in_between_survives_removal(setup):
    install_hooks(setup, CLAUDE)
    path = hooks_file(setup, CLAUDE)
    settings = load(path)
    settings["hooks"]["Stop"][0]["hooks"].append(FOREIGN)
    settings["hooks"]["SessionEnd"].append({"hooks": [FOREIGN]})
    put(path, {**settings, "model": "opus"})

    assert install_hooks(setup, CLAUDE).action == "unchanged"
    install_hooks(setup, CLAUDE, remove=True)

    groups = [{"hooks": [FOREIGN]}]
    assert load(path) == {"hooks": {"Stop": groups, "SessionEnd": groups}, "model": "opus"}


def test_removal_works_after_the_data_folder_is_gone(setup, tmp_path):
    text = '{\n  // mine\n  "theme": "dark"\n}\n'
    path = put(hooks_file(setup, GEMINI), text)
    everything(setup, GEMINI)
    everything(replace(setup, ember_home=tmp_path / "other"), GEMINI, remove=True)
    assert path.read_text() == text


def test_an_update_keeps_every_groups_position_and_drops_duplicates(setup):
    path = put(hooks_file(setup, CODEX), {"hooks": {"Stop": [{"hooks": [FOREIGN]}]}})
    everything(replace(setup, python=Path("/old/python")), CODEX)
    settings = load(path)
    settings["hooks"]["Stop"] += [{"hooks": [FOREIGN]}, settings["hooks"]["Stop"][1]]
    settings["hooks"]["PreToolUse"] = [{"hooks": [{"command": "python -m ember_hooks.retired"}]}]
    put(path, settings)

    assert everything(setup, CODEX) == {"updated"}

    commands = [group["hooks"][0]["command"].split()[0] for group in load(path)["hooks"]["Stop"]]
    assert commands == ["notify-send", str(setup.python), "notify-send"]
    assert len(installed_hooks(setup, CODEX)) == len(CODEX.hooks.events)


@pytest.mark.parametrize(
    ("client", "content", "cause"),
    [
        (CLAUDE, b'{"a": ', "not valid JSON"),
        (CLAUDE, b'{"hooks": []}', '"hooks" should be an object'),
        (CLAUDE, b'{"hooks": {"Stop": {"a": 1}}}', '"hooks.Stop" should be a list'),
        (CLAUDE, b"{} // mine", "comments"),
        (CLAUDE, "{}".encode("utf-16"), "UTF-8"),
        (GEMINI, b'{"a": 1,}', "trailing comma"),
        (CODEX, b'{"version": 1}', 'the key "version"'),
    ],
)
def test_a_file_that_its_client_cannot_load_is_refused_and_untouched(setup, client, content, cause):
    path = put(hooks_file(setup, client), "")
    path.write_bytes(content)
    outcome = install_hooks(setup, client)
    assert outcome.action == "failed"
    assert cause in outcome.error and str(path) in outcome.error
    assert path.read_bytes() == content


def test_a_huge_or_endless_file_is_refused_unread(setup):
    path = put(hooks_file(setup, CLAUDE), "")
    os.truncate(path, files.MAX_BYTES + 1)
    assert "larger than" in install_hooks(setup, CLAUDE).error
    path.unlink()
    os.mkfifo(path)
    assert "regular file" in install_hooks(setup, CLAUDE).error


@pytest.mark.parametrize(("client", "kept"), [(CLAUDE, True), (CODEX, False), (GEMINI, False)])
def test_a_byte_order_mark_stays_only_where_the_client_accepts_it(setup, client, kept):
    path = put(hooks_file(setup, client), files.BOM + "{}")
    install_hooks(setup, client)
    assert files.read(path).startswith(files.BOM) == kept


def test_links_and_modes_survive(setup, tmp_path):
    target = put(tmp_path / "dotfiles" / "claude.json", "{}")
    target.chmod(0o640)
    link = hooks_file(setup, CLAUDE)
    link.parent.mkdir()
    link.symlink_to(target)
    install_hooks(setup, CLAUDE)
    assert link.is_symlink() and "hooks" in load(target)
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert list(target.parent.iterdir()) == [target]


def test_a_dead_link_is_written_through_and_left_dead_again(setup, tmp_path):
    link = hooks_file(setup, CLAUDE)
    link.parent.mkdir()
    link.symlink_to(tmp_path / "later.json")
    install_hooks(setup, CLAUDE)
    assert "hooks" in load(tmp_path / "later.json")
    install_hooks(setup, CLAUDE, remove=True)
    assert link.is_symlink() and not link.exists()


def test_backups_are_private_and_capped_and_keep_the_first(setup):
    put(hooks_file(setup, CLAUDE), '{"first": true}')
    first = install_hooks(setup, CLAUDE).backup
    for version in range(files.BACKUPS_KEPT + 2):
        install_hooks(replace(setup, python=Path(f"/{version}/python")), CLAUDE)
    assert first.read_text() == '{"first": true}'
    assert stat.S_IMODE(first.stat().st_mode) == 0o600
    assert len(list(first.parent.glob("*.bak"))) == files.BACKUPS_KEPT


def test_a_write_by_the_client_during_the_install_is_not_lost(setup, monkeypatch):
    path = put(hooks_file(setup, CLAUDE), "{}")
    monkeypatch.setattr(files.History, "back_up", lambda history, text: put(path, {"theirs": 1}))
    assert install_hooks(setup, CLAUDE).action == "failed"
    assert load(path) == {"theirs": 1}


def test_a_dry_run_writes_nothing_and_shows_the_change(setup, tmp_path):
    put(mcp_files(setup, CLAUDE)[0], {"token": "private", "theme": "dark"})
    before = snapshot(tmp_path)
    [outcome] = install_mcp(setup, CLAUDE, dry_run=True)
    assert outcome.action == "installed"
    assert "ember_core" in outcome.diff and "private" not in outcome.diff
    assert snapshot(tmp_path) == before


def test_another_server_called_ember_is_neither_replaced_nor_removed(setup):
    theirs = {"mcpServers": {"ember": {"command": "npx", "args": ["ember-mcp"]}}}
    path = put(mcp_files(setup, CLAUDE)[0], theirs)
    assert install_mcp(setup, CLAUDE)[0].action == "failed"
    assert install_mcp(setup, CLAUDE, remove=True)[0].action == "absent"
    assert load(path) == theirs


def test_a_path_that_gemini_would_expand_is_refused(setup, tmp_path):
    assert "variable" in install_mcp(replace(setup, ember_home=tmp_path / "$data"), GEMINI)[0].error


def test_an_update_keeps_what_the_user_added_to_the_server(setup):
    old = {"command": "/old/python", "args": ["-m", "ember_core", "mcp"], "trust": True}
    path = put(mcp_files(setup, GEMINI)[0], {"mcpServers": {"ember": old}})
    install_mcp(setup, GEMINI)
    entry = load(path)["mcpServers"]["ember"]
    assert (entry["command"], entry["trust"]) == (str(setup.python), True)


def test_a_project_install_stays_inside_the_project(setup, home, tmp_path):
    setup = replace(setup, project=tmp_path / "shop")
    assert everything(setup, CLAUDE) == {"installed"}
    assert {path.name for path in setup.project.rglob("*.json")} == {"settings.local.json", ".mcp.json"}
    assert "--project" in install_mcp(setup, CLIENTS["claude-desktop"])[0].error
    assert snapshot(home) == {}


def test_someone_elses_plugin_script_is_neither_replaced_nor_removed(setup):
    opencode = CLIENTS["opencode"]
    path = put(hooks_file(setup, opencode), "export const Ember = () => ({});\n")
    assert install_hooks(setup, opencode).action == "failed"
    install_hooks(setup, opencode, remove=True)
    assert path.read_text() == "export const Ember = () => ({});\n"


def test_a_flat_list_keeps_the_users_hooks_in_their_places(setup):
    cursor = CLIENTS["cursor"]
    path = put(hooks_file(setup, cursor), {"version": 1, "hooks": {"sessionStart": [FOREIGN]}})
    assert [install_hooks(setup, cursor).action for _ in range(2)] == ["installed", "unchanged"]
    theirs, ours = load(path)["hooks"]["sessionStart"]
    assert theirs == FOREIGN and "--client cursor" in ours["command"]
