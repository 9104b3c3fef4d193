import tomllib

import pytest

from ember_installers import toml
from ember_installers.errors import InstallError

ENTRY = {"command": 'C:\\it\'s "here"\\python', "args": ["-m", "数据"]}


@pytest.mark.parametrize(
    "text",
    [
        "",
        'model = "x"',
        'mcp_servers.a.command = "a"\nmodel = "x"\n',
        'mcp_servers = { a = { command = "a" } }\nmodel = "x"\n',
        "[mcp_servers]\n",
        '[mcp_servers.a]\ncommand = "a"\n\n# about b\n[b]\nx = 1\n[mcp_servers.c]\ncommand = "c"\n',
        'note = """\n[mcp_servers.ember]\ncommand = "quoted"\n"""\n',
    ],
)
def test_only_our_table_changes(text):
    before = {"mcp_servers": {}, **tomllib.loads(text)}
    added = toml.set_values(text, ("mcp_servers", "ember"), ENTRY)
    assert tomllib.loads(added) == {**before, "mcp_servers": {**before["mcp_servers"], "ember": ENTRY}}
    assert {"mcp_servers": {}, **tomllib.loads(toml.remove_table(added, ("mcp_servers", "ember")))} == before


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_removal_takes_subtables_and_leaves_the_next_tables_comment(newline):
    ours = '\n[mcp_servers.ember]\nargs = [\n  "a",\n]\n\n[mcp_servers.ember.env]\nA = "1"\n'
    head, tail = "x = nan\n", "\n# about b\n[mcp_servers.ember2]\ny = 1\n"
    removed = toml.remove_table((head + ours + tail).replace("\n", newline), ("mcp_servers", "ember"))
    assert removed == (head + tail).replace("\n", newline)


def test_an_update_keeps_the_users_keys_comments_and_line_ends():
    text = '[mcp_servers.ember]\r\ncommand = "old" # pinned\r\nenabled = false\r\n'
    assert toml.set_values(text, ("mcp_servers", "ember"), {"command": "new"}) == text.replace("old", "new")


@pytest.mark.parametrize(
    ("text", "cause"), [("[a", "not valid TOML"), ("mcp_servers = 1", "should be a table")]
)
def test_broken_settings_are_refused(text, cause):
    with pytest.raises(InstallError, match=cause):
        toml.set_values(text, ("mcp_servers", "ember"), ENTRY)
