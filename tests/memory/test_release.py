"""What releases a stale memory, and how one without references on record gets them."""

import pytest

UPLOAD = "def retry_upload(tries=3):\n    return tries\n"


@pytest.fixture(params=["value", "name"])
def stale(request, repo, ember, keyword_only):
    repo.write("upload.py", UPLOAD)
    repo.write("other.py", "X = 1\n")
    repo.commit()
    files = ["--file", "upload.py"] * (request.param == "value")
    saved = ember.json("remember", "retry_upload gives up after 3 tries", *files)
    repo.write("upload.py", UPLOAD.replace("3", "50") if files else "")
    return saved["id"]


def freshness(ember):
    return ember.json("list")[0]["freshness"]


@pytest.mark.parametrize(
    "change", [("--title", "Uploads"), ("--tag", "net"), ("--file", "other.py"), ("--file", "upload.py")]
)
def test_a_new_title_tag_or_file_releases_nothing(ember, repo, stale, change):
    ember("edit", stale, *change)
    assert freshness(ember) == "stale"


def test_code_that_bears_it_out_again_releases_it(ember, repo, stale):
    ember("edit", stale, "--file", "other.py")
    repo.write("upload.py", UPLOAD)
    assert freshness(ember) == "fresh"


def test_a_confirmation_releases_it_until_that_is_undone(ember, stale):
    ember("confirm", stale)
    assert freshness(ember) != "stale"
    ember("undo")
    assert freshness(ember) == "stale"


def test_a_new_text_releases_it(ember, stale):
    ember("edit", stale, "Uploads are retried 50 times")
    assert freshness(ember) != "stale"


def test_the_worker_gives_a_memory_of_an_earlier_release_its_references_from_git(project, ember, repo, fire):
    repo.write("upload.py", UPLOAD)
    repo.commit()
    ember("remember", text := "Failed uploads go through retry_upload")
    with project.db:
        project.db.execute("DELETE FROM memory_references; DELETE FROM reference_files")
    repo.write("upload.py", "")
    commit = repo.commit()
    ember("dream")
    told = fire.prompt("why do failed uploads go through retry_upload?").context
    assert text not in told and f"`retry_upload` was removed from upload.py in {commit[:7]}" in told
