"""Running an agent's program so that it fires no hook and leaves no process behind."""

import os
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ember_core.llm.request import MAX_REPLY_BYTES, AnswerError
from ember_core.process import QUIET_VARIABLE, creation_flags, end_group

POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Finished:
    status: int
    stdout: str
    stderr: str


def run_child(
    command: list[str],
    stdin: str,
    folder: Path,
    seconds: float,
    variables: dict[str, str | None] | None = None,
) -> Finished:
    """Run a command in its own process group, which is ended whatever happens.

    A variable that is None is left out.
    Its streams are files: a pipe would keep Ember waiting for any grandchild that holds it.
    """
    wanted = {**os.environ, **(variables or {}), QUIET_VARIABLE: "1"}
    environment = {name: value for name, value in wanted.items() if value is not None}
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin.encode())
        given.seek(0)
        child = subprocess.Popen(
            command, stdin=given, stdout=out, stderr=err, cwd=folder, env=environment,
            start_new_session=True, creationflags=creation_flags(),
        )  # fmt: skip
        try:
            _wait(child, Path(command[0]).name, [out, err], seconds)
        finally:
            end_group(child)
        return Finished(child.returncode, _text(out), _text(err))


def _wait(child: subprocess.Popen[bytes], name: str, outputs: list[IO[bytes]], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while child.poll() is None:
        if time.monotonic() > deadline:
            raise AnswerError(f"{name} gave no answer in {seconds:g} s. llm.timeout_seconds allows longer.")
        if any(os.fstat(output.fileno()).st_size > 2 * MAX_REPLY_BYTES for output in outputs):
            raise AnswerError(f"{name} printed far more than an answer, and was stopped.")
        time.sleep(POLL_SECONDS)


def _text(output: IO[bytes]) -> str:
    output.seek(0)
    return output.read(2 * MAX_REPLY_BYTES).decode("utf-8-sig", "replace")
