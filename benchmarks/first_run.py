"""How long `ember setup --history` takes on 200 real Claude Code sessions, 50 or so from each of four projects.

The sessions are the newest of each set in data/real. Each project is a clone at its latest commit, so its
instruction files are checked too. The embedding model is downloaded beforehand.
"""

import json
import resource
import subprocess
import time
import uuid
from pathlib import Path

import public
from sandbox import Sandbox, sandbox

SESSIONS = {"chkit": 52, "context-evaluator": 52, "entire": 51, "skill-forge": 45}


def add_project(box: Sandbox, name: str, count: int) -> None:
    labels = json.loads((Path(__file__).parent / "data" / "real" / f"learn-{name}.json").read_text())
    repo, folder = box.home / "work" / name, box.home / ".claude" / "projects" / name
    folder.mkdir(parents=True)
    # A clone may lack its largest files, so a failure here is expected.
    subprocess.run(
        ["git", "clone", "-q", "--shared", public.clone_of(labels["repo"]), repo], capture_output=True
    )
    subprocess.run(["git", "checkout-index", "-af"], cwd=repo, capture_output=True)
    for blob in labels["sessions"][-count:]:
        text = public.git(labels["repo"], "cat-file", "blob", blob)
        cwd = next(record["cwd"] for _, record in public.records(text) if record.get("cwd"))
        (folder / f"{uuid.UUID(blob[:32])}.jsonl").write_text(text.replace(json.dumps(cwd)[1:-1], str(repo)))


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def main() -> None:
    with sandbox() as box:
        for name, count in SESSIONS.items():
            add_project(box, name, count)
        box.run("ember", "install-mcp", "claude")
        started, cpu = time.monotonic(), cpu_seconds()
        report = box.json("setup", "--history")
        print(
            f"{report['sessions']} sessions: {time.monotonic() - started:.1f} s, {cpu_seconds() - cpu:.1f} s of CPU"
        )
        for each in report["projects"]:
            outdated = "unchecked" if each["outdated"] is None else len(each["outdated"])
            print(f"{each['workspace']}: {len(each['lessons'])} lessons; outdated lines: {outdated}")


if __name__ == "__main__":
    main()
