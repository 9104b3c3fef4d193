"""Ember 0.1 promised that nothing automatic is recalled unreviewed, and its data folders keep that."""

import zipfile
from pathlib import Path

RELEASE = Path(__file__).parents[1] / "fixtures" / "0.1.0.zip"
HOW = "ember config review_learned false"


def test_a_folder_from_0_1_holds_lessons_for_review_and_says_once_how_to_change_that(home, ember, fire):
    zipfile.ZipFile(RELEASE).extractall(home / "ember")
    config = (home / "ember" / "config.toml").read_bytes()
    ember("status")
    assert ember.json("config", "review_learned")["value"] is True
    assert HOW in fire.start().message
    assert "waits for `ember review`" in fire.prompt("Never rebase a shared branch.").message
    later = fire.start(session="two")
    assert HOW not in later.message and "rebase" not in later.context
    assert (home / "ember" / "config.toml").read_bytes() == config

    ember("config", "review_learned", "false")
    fire.prompt("Always sign release tags.", session="two")
    assert "Always sign release tags." in fire.start(session="three").context


def test_a_new_folder_does_not(project, fire):
    assert not project.settings.review_learned and not fire.start().message
