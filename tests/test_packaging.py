"""Installed outside the checkout, Ember runs as it does inside."""

import json
import os
import shutil
import zipfile
from pathlib import Path
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from ember_core.web.app import STATIC
from support.installed import OFFLINE, PACKAGES, PIP, build_wheel, copy_of_source, environment, run
from support.server import serving


@pytest.fixture
def source(tmp_path):
    return copy_of_source(tmp_path)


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
    assert "1 memory is newly withheld" in run(ember, "demo")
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
