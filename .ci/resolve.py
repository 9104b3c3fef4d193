"""Check that the dependencies resolve to wheels for each current Python on Linux, both kinds of Mac and Windows.

uv cannot be told a platform's release, which the markers ask for, so they are evaluated here first.
"""

import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from packaging.requirements import Requirement

PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
# uv's name for it, sys_platform, platform_machine, platform_release, the macOS version
PLATFORMS = (
    ("x86_64-manylinux_2_28", "linux", "x86_64", "5.19.0-21.generic", ""),
    ("aarch64-manylinux_2_28", "linux", "aarch64", "6.8.0", ""),
    ("x86_64-unknown-linux-musl", "linux", "x86_64", "6.8.0", ""),
    ("x86_64-pc-windows-msvc", "win32", "AMD64", "11", ""),
    *(
        (f"{name}-apple-darwin", "darwin", machine, f"{version + 9}.6.0", f"{version}.0")
        for name, machine in (("x86_64", "x86_64"), ("aarch64", "arm64"))
        for version in (12, 13, 15)
    ),
)
RUNTIME = "onnxruntime"


def resolves(requirements: list[str], python: str, platform: str, macos: str) -> str:
    """What uv complains of, or nothing. What earlier cases fetched is tried first, which saves minutes."""
    return _compile(requirements, python, platform, macos, "--offline") and _compile(
        requirements, python, platform, macos
    )


def _compile(requirements: list[str], python: str, platform: str, macos: str, *options: str) -> str:
    command = ["uv", "pip", "compile", "-", "-q", "--no-config", "--only-binary", ":all:", *options]
    done = subprocess.run(
        [*command, "--python-version", python, "--python-platform", platform],
        input="\n".join(requirements),
        env={**os.environ, "MACOSX_DEPLOYMENT_TARGET": macos or "15.0"},
        capture_output=True,
        text=True,
    )
    return done.stderr if done.returncode else ""


def problem(declared: list[Requirement], python: str, platform: tuple[str, ...]) -> str:
    name, system, machine, release, macos = platform
    values = {"python_version": python, "sys_platform": system, "platform_machine": machine}
    wanted = [
        str(each).partition(";")[0]
        for each in declared
        if not each.marker or each.marker.evaluate({**values, "platform_release": release})
    ]
    without = [each for each in wanted if not each.startswith(RUNTIME)]
    if "musl" in name:  # no marker tells it apart, so the manual has people leave the runtime out
        return resolves(without, python, name, macos)
    if wanted == without and not _compile([f"{RUNTIME}>=1.23"], python, name, macos, "--offline"):
        print(f"Note: {RUNTIME} now has a wheel for Python {python} on {name} {macos}. Widen its marker.")
    return resolves(wanted, python, name, macos)


if __name__ == "__main__":
    project = tomllib.loads(Path(__file__).parents[1].joinpath("pyproject.toml").read_text(encoding="utf-8"))
    dependencies = [Requirement(each) for each in project["project"]["dependencies"]]
    cases = [(python, platform) for python in PYTHONS for platform in PLATFORMS]
    with ThreadPoolExecutor(5) as pool:  # most of the time is spent waiting for the index
        found = list(pool.map(lambda case: problem(dependencies, *case), cases))
    problems = [
        f"Python {python} on {platform[0]} {platform[4]}:\n{complaint}"
        for (python, platform), complaint in zip(cases, found, strict=True)
        if complaint
    ]
    sys.exit("\n".join(problems) or None)
