"""Ember built and installed outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from support.repos import Repo

ROOT = Path(__file__).parents[2]
PACKAGES = ("ember_core", "hooks/ember_hooks", "installers/ember_installers")
BUILD_INPUTS = ("pyproject.toml", "README.md", "LICENSE", ".gitignore", *PACKAGES)
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check", "-q")
OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index")


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def copy_of_source(tmp_path):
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


def installed_ember(tmp_path):
    """The `ember` command of a wheel in an environment of its own."""
    tools = environment(tmp_path / "installed")
    run(
        tools / "python", *PIP[1:], "install", *OFFLINE, "--no-compile", build_wheel(copy_of_source(tmp_path))
    )
    return tools / "ember"
