import os

import pytest

from ember_core.settings.load import load_settings


def test_a_change_keeps_the_users_comments_and_line_ends(ember, home, keyword_only):
    config = home / "ember" / "config.toml"
    config.write_bytes(b'# mine\r\nembedder = "none"  # no model\r\n')
    assert ember.json("config", "draft-days", "3")["value"] == 3
    assert config.read_bytes() == b'# mine\r\nembedder = "none"  # no model\r\ndraft_days = 3\r\n'
    assert ember.json("config", "draft_days", "--unset")["value"] == 14


@pytest.mark.parametrize("text", [b'\xef\xbb\xbfembedder = "none"', b'\r\n\r\nembedder="None"\r\n'])
def test_the_file_may_be_saved_as_people_save_it(ember, home, keyword_only, text):
    (home / "ember" / "config.toml").write_bytes(text)
    assert ember.json("config", "get", "embedder")["value"] == "none"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["draft_days", "soon"], "draft_days: Input should be"),
        (["draft_day", "3"], "Did you mean draft_days?"),
        (["embedder", "ollama"], "needs embedding.model"),
    ],
)
def test_a_bad_change_is_refused_with_its_fix(ember, home, words, message):
    assert message in ember("config", *words, code=1).stderr
    assert not (home / "ember" / "config.toml").exists()


def test_an_unknown_key_in_the_file_is_named(ember, home, keyword_only):
    (home / "ember" / "config.toml").write_text("strict_freshnes = true")
    assert "strict_freshnes: unknown name" in ember("list", code=1).stderr


def test_the_cache_is_renewed_when_any_sections_definition_changes(tmp_path, monkeypatch):
    (package := tmp_path / "settings").mkdir()
    (package / "load.py").touch()
    monkeypatch.setattr("ember_core.settings.load.__file__", str(package / "load.py"))
    load_settings(str(tmp_path))
    cache = tmp_path / "settings.cache"
    cache.write_text(cache.read_text().replace("draft_days", "older_name"))
    (package / "dream.py").touch()
    os.utime(package / "dream.py", (2**32, 2**32))
    assert load_settings(str(tmp_path)).draft_days == 14
