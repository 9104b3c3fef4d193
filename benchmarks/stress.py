#!/usr/bin/env python3
"""Try to make Ember lose a write: `stress.py [crowd] [kills] [full] [readonly]`. Linux only.

crowd     16 processes mix hooks, CLI and MCP for a minute while dream cycles run.
kills     200 saves, imports and migrations are killed at a random moment of their run.
full      The data folder is on a 12 MB disk that fills up, and is then freed.
readonly  The data folder is remounted read-only, and then writable again.

A write is acknowledged when its command or tool call reports success. Every scenario ends by counting those
that are missing, running SQLite's integrity check, and counting the processes that outlive the data folder.
A draft is lost if no waiting draft holds its next step: one may take over from another.
A hook has overrun if it gave up at its deadline. The script exits 1 if any of these, or any hook, went wrong.
"""

import asyncio
import json
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count, takewhile
from pathlib import Path

import apsw
from mcp import Client, StdioServerParameters

from ember_core.store.connection import STORE_MIGRATIONS
from ember_core.store.log import ERRORS, read_log
from sandbox import Sandbox, sandbox

SECONDS, KILLS, IMPORT_ROWS = 60, 200, 600


class Trial:
    def __init__(self, box: Sandbox) -> None:
        self.box, self.data = box, box.home / "ember"
        self.acknowledged: list[str] = []
        self.steps: list[str] = []
        self.hook_seconds: list[float] = []
        self.figures = {"hooks_failed": 0, "refused": 0, "unclear_errors": 0}
        self.notices: set[str] = set()

    def start(self, *argv: str) -> subprocess.Popen[str]:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(argv, cwd=self.box.repo, env=self.box.env, text=True, **pipes)

    def remember(self, text: str) -> None:
        process = self.start("ember", "remember", text)
        errors = process.communicate()[1]
        if process.returncode:
            self.figures["refused"] += 1
            self.figures["unclear_errors"] += "fault of its own" in errors or "Traceback" in errors
        else:
            self.acknowledged.append(text)

    def hook(self, event: str, **fields: object) -> None:
        line = self.box.hooks[event][-1].partition(" 2>/dev/null")[0]  # without the shell's safety net
        began, process = time.monotonic(), self.start("sh", "-c", line)
        output, errors = process.communicate(self.box.payload(event, **fields))
        self.hook_seconds.append(time.monotonic() - began)
        self.figures["hooks_failed"] += bool(process.returncode or errors)
        if (
            "ember doctor" in (message := json.loads(output or "{}").get("systemMessage", ""))
            or "cannot" in message
        ):
            self.notices.add(message.replace(str(self.data), "DATA")[:90])

    def turn(self, session: str, *, noted: bool = True) -> None:
        prompt, file = f"Write the module for {session}.", self.box.repo / f"{session}.py"
        self.hook("SessionStart", session_id=session, source="startup")
        self.hook("UserPromptSubmit", session_id=session, prompt=prompt)
        file.write_text("DONE = True\n")
        self.hook("PostToolUse", session_id=session, tool_name="Write", tool_input={"file_path": str(file)})
        self.hook(
            "Stop", session_id=session, last_assistant_message=f"It is written. Next step: test {file.name}."
        )
        self.hook("SessionEnd", session_id=session)
        self.steps += [f"test {file.name}"] * noted

    def result(self) -> dict[str, object]:
        self.box.run("ember", "dream")
        stored = {memory["content"] for memory in self.box.memories()}
        drafts = "\n".join(each["content"] for each in self.box.json("proposals", "--limit", "100000"))
        return {
            **self.figures,
            "acknowledged": len(self.acknowledged),
            "lost": len(set(self.acknowledged) - stored),
            "turns": len(self.steps),
            "drafts_lost": sum(step not in drafts for step in self.steps),
            "hooks": len(self.hook_seconds),
            "hooks_overran": sum(
                "gave up" in entry["error"] for entry in read_log(str(self.data), ERRORS, 10_000)
            ),
            "slowest_hook_s": round(max(self.hook_seconds, default=0), 2),
            "damaged": sum(not is_sound(path) for path in self.data.glob("*.db")),
            "notices": sorted(self.notices),
        }


def is_sound(database: Path) -> bool:
    with closing(apsw.Connection(str(database))) as db:
        db.set_busy_timeout(30_000)
        return bool(db.execute("PRAGMA integrity_check").get == "ok")


def crowd(trial: Trial) -> None:
    box = trial.box
    box.load({"content": f"Service {n} keeps its queue in shard {n % 37}."} for n in range(1000))
    trial.turn("first")
    end = time.monotonic() + SECONDS

    def rounds(name: str) -> Iterator[str]:
        return takewhile(lambda _: time.monotonic() < end, (f"{name}_{number}" for number in count()))

    async def agent(name: str) -> None:
        server = StdioServerParameters(command=shutil.which("ember"), args=["mcp"], cwd=box.repo, env=box.env)
        async with Client(server) as client:
            for each in rounds(name):
                failed = (
                    await client.call_tool("memory_remember", {"content": f"{each} was here."})
                ).is_error
                trial.figures["refused"] += failed
                trial.acknowledged += [f"{each} was here."] * (not failed)
                await client.call_tool("memory_recall", {"query": "queue shard"})

    jobs = [lambda name: [trial.turn(each) for each in rounds(name)]] * 7
    jobs += [lambda name: [trial.remember(f"{each} was here.") for each in rounds(name)]] * 6
    jobs += [lambda name: asyncio.run(agent(name))] * 3
    jobs += [lambda name: [box.run("ember", "dream") for _ in rounds(name)]]
    with ThreadPoolExecutor(len(jobs)) as pool:
        for running in [pool.submit(job, f"job{number}") for number, job in enumerate(jobs)]:
            running.result()


def kills(trial: Trial) -> None:
    box, rng = trial.box, random.Random(0)
    box.run("ember", "config", "embedder", "none")  # so that the time goes to writing
    rows = [{"content": f"Imported row {n}."} for n in range(IMPORT_ROWS)]
    box.load(rows)
    trial.acknowledged += [row["content"] for row in rows]
    old = old_store(trial.data / "ember.db", box.home / "old.db")
    usual: dict[str, float] = {}
    trial.figures |= {"killed": 0, "half_migrated": 0}
    for number in count():
        kind, folder = ("save", "import", "migration")[number % 3], box.home / "migrating"
        texts = [
            f"Row {n} of round {number}." for n in range({"save": 1, "import": IMPORT_ROWS}.get(kind, 0))
        ]
        if kind == "migration":
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            shutil.copy(old, folder / "ember.db")
            command = ["--home", str(folder), "detect"]
        else:
            file = box.jsonl({"content": text} for text in texts)
            command = ["remember", *texts] if kind == "save" else ["import", file, "--approve"]
        began, process = time.monotonic(), trial.start("ember", *command)
        # The first half of a run is the interpreter starting, when there is nothing to lose.
        with suppress(subprocess.TimeoutExpired):
            process.communicate(timeout=usual[kind] * rng.uniform(0.5, 1) if kind in usual else None)
        process.kill()
        process.communicate()
        if process.returncode == 0:
            usual[kind] = time.monotonic() - began
        trial.figures["killed"] += process.returncode < 0
        if process.returncode == 0 or (kind == "import" and number % 15 == 1 and box.run("ember", *command)):
            trial.acknowledged += texts
        if kind == "migration":
            box.run("ember", *command)
            with closing(apsw.Connection(str(folder / "ember.db"))) as db:
                whole = db.execute("SELECT count(*) FROM memories").get == IMPORT_ROWS
            trial.figures["half_migrated"] += not (whole and is_sound(folder / "ember.db"))
        if trial.figures["killed"] == KILLS:
            return


def old_store(current: Path, path: Path) -> Path:
    """The same memories in a store that has had only the first migration."""
    with closing(apsw.Connection(str(path))) as db:
        db.execute(min(Path(STORE_MIGRATIONS).glob("*.sql")).read_text()).fetchall()
        columns = db.execute("SELECT group_concat(name) FROM pragma_table_info('memories')").get
        copy = f"INSERT INTO memories SELECT {columns} FROM new.memories"
        db.execute(f"ATTACH ? AS new; {copy}; DETACH new", (str(current),))
        db.execute("PRAGMA user_version = 1; PRAGMA journal_mode = WAL").fetchall()
    return path


def on_small_disk(trial: Trial, *, read_only: bool) -> None:
    trial.data.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=12m,mode=0700", "tmpfs", trial.data], check=True)
    trial.remember("Saved before the trouble.")
    trial.turn("before")
    trial.box.run("ember", "dream")
    if read_only:
        for options in (["--bind", trial.data], ["-o", "remount,bind,ro"]):
            subprocess.run(["mount", *options, trial.data], check=True)
    else:
        (trial.data / "filler").write_bytes(bytes(shutil.disk_usage(trial.data).free - 400_000))
    for number in range(20):
        trial.remember(f"Note {number}: " + " ".join(f"w{number}x{word}" for word in range(2000)))
        if number % 4 == 0:
            trial.turn(f"during_{number}", noted=False)
    if read_only:
        subprocess.run(["umount", "--lazy", trial.data], check=True)
    (trial.data / "filler").unlink(missing_ok=True)
    trial.remember("Saved after the trouble.")
    trial.turn("after")


def outliving(folder: Path) -> int:
    """How many processes still name the folder, given 20 s to notice that it is gone."""
    for _ in range(20):
        found = 0
        for command in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                found += bytes(folder) in command.read_bytes()
        if not found:
            break
        time.sleep(1)
    return found


SCENARIOS = {
    "crowd": crowd,
    "kills": kills,
    "full": lambda trial: on_small_disk(trial, read_only=False),
    "readonly": lambda trial: on_small_disk(trial, read_only=True),
}
FAULTS = (
    "lost",
    "drafts_lost",
    "hooks_failed",
    "hooks_overran",
    "unclear_errors",
    "damaged",
    "half_migrated",
    "left_behind",
)


def run(name: str) -> bool:
    with sandbox() as box:
        SCENARIOS[name](trial := Trial(box))
        figures = trial.result()
    figures["left_behind"] = outliving(box.home)
    print(name, json.dumps(figures), flush=True)
    return not any(map(figures.get, FAULTS))


if __name__ == "__main__":
    if sys.argv[1:2] != ["--inside"]:  # its mounts must be its own
        command = [
            "unshare",
            "--map-root-user",
            "--mount",
            sys.executable,
            __file__,
            "--inside",
            *sys.argv[1:],
        ]
        sys.exit(subprocess.run(command).returncode)
    passed = [run(name) for name in sys.argv[2:] or SCENARIOS]
    sys.exit(not all(passed))
