"""Installed outside the checkout, Ember runs as it does inside."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from ember_core.web.app import STATIC
from support.repos import Repo
from support.server import serving

ROOT = Path(__file__).parents[1]
PACKAGES = ("ember_core", "hooks/ember_hooks", "installers/ember_installers")
BUILD_INPUTS = ("pyproject.toml", "README.md", "LICENSE", ".gitignore", *PACKAGES)
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check", "-q")
OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """What a clone of the checkout would hold."""
    repo = Repo.create(tmp_path / "source")
    for name in BUILD_INPUTS:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, repo.path / name)
    repo.commit()
    return repo.path


def build_wheel(source):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", source.parent / "dist", source)
    [wheel] = (source.parent / "dist").iterdir()
    return wheel


def environment(folder):
    """A new environment that borrows this one's libraries, but not its Ember."""
    venv.create(folder, symlinks=True)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))  # nested .pth files are not read
    return folder / "bin"


def test_the_wheel_holds_every_file_of_the_packages_and_nothing_else(source):
    wanted = {
        path.relative_to((source / package).parent).as_posix()
        for package in PACKAGES
        for path in (source / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    with zipfile.ZipFile(build_wheel(source)) as wheel:
        assert {name for name in wheel.namelist() if ".dist-info/" not in name} == wanted


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_ember_runs_the_demo_the_hooks_and_the_page(source, tmp_path, repo, way):
    tools = environment(tmp_path / "my tool's (work) copy")
    target = build_wheel(source) if way == "wheel" else f"git+{source.as_uri()}"
    run(tools / "python", *PIP[1:], "install", *OFFLINE, "--no-compile", target)
    shutil.rmtree(source)
    repo.write("json.py", "raise SystemExit('shadowed')")
    repo.write("ember_core/__init__.py", "raise SystemExit('shadowed')")
    ember = tools / "ember"

    assert run(tools / "python", "-I", "-c", "import ember_core; print(ember_core.__file__)").startswith(
        str(tools.parent)
    )
    assert "quarantine" in run(ember, "demo").lower()
    run(ember, "install-hooks", "claude")
    assert list(tools.parent.glob("lib/*/site-packages/ember_hooks/__pycache__/prompt.*.pyc"))
    repo.write("cart.py", "def total():\n    return 1\n")
    for command in (["archive", "add", "A note"], ["code", "index"]):  # each has migrations of its own
        run(ember, *command)
    findings = json.loads(run(ember, "doctor", "--json", env={**os.environ, "PATH": os.defpath}))
    assert sum("ran and answered" in finding["message"] for finding in findings) == 2
    assert {"Store", "Archive", "Code index"} <= {finding["area"] for finding in findings}
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor())
    with serving(python=tools / "python") as server:
        with browser.open(server.link) as page:
            assert page.read() == (STATIC / "index.html").read_bytes()
        for asset in filter(Path.is_file, STATIC.rglob("*")):
            with browser.open(f"http://127.0.0.1:{server.port}/{asset.relative_to(STATIC)}") as response:
                assert response.read() == asset.read_bytes()
