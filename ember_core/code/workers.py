"""Reading many files on every core. `python -m ember_core.code.workers ROOT` is one worker.

They are plain child processes: multiprocessing would either fork a server's threads, or run the
caller's main module again. A worker ends when its input closes, so none outlives its parent.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import islice
from queue import SimpleQueue

from ember_core.code.parsing import Reading, read
from ember_core.errors import EmberError
from ember_core.git.checkout import Checkout
from ember_core.process import creation_flags

MAX_WORKERS = 6  # the one process that writes the index keeps up with no more
FILES_PER_WORKER = 60  # fewer are read sooner than a process starts
_BATCH_FILES = 8

Job = tuple[str, list[str]]  # a path, and the hashes of its contents that need no parsing


def read_all(checkout: Checkout, jobs: Sequence[Job]) -> Generator[Reading, None, None]:
    """Each job's reading, in order. Closing the generator ends the workers."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = min(cores, MAX_WORKERS, len(jobs) // FILES_PER_WORKER)
    if count > 1:
        yield from _read_in_workers(checkout.root, jobs, count)
    else:
        yield from (read(checkout, path, known) for path, known in jobs)


def _read_in_workers(root: str, jobs: Sequence[Job], count: int) -> Iterator[Reading]:
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()

    def ask(batch: Sequence[Job]) -> list[Reading]:
        worker = idle.get()
        try:
            return _exchange(worker, batch)
        finally:
            idle.put(worker)

    with ExitStack() as running:
        threads = running.enter_context(ThreadPoolExecutor(count))
        for _ in range(count):
            idle.put(worker := _start(root))
            running.callback(_end, worker)
        asked = (
            threads.submit(ask, jobs[at : at + _BATCH_FILES]) for at in range(0, len(jobs), _BATCH_FILES)
        )
        ahead = deque(islice(asked, 3 * count))  # no more, or what is read would pile up in memory
        while ahead:
            ahead.extend(islice(asked, 1))
            yield from ahead.popleft().result()


def _start(root: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-I", "-m", "ember_core.code.workers", root],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        creationflags=creation_flags(),
    )


def _exchange(worker: subprocess.Popen[bytes], batch: Sequence[Job]) -> list[Reading]:
    assert worker.stdin and worker.stdout
    try:
        pickle.dump(batch, worker.stdin)
        worker.stdin.flush()
        return list(pickle.load(worker.stdout))
    except (OSError, EOFError, pickle.UnpicklingError) as error:
        raise EmberError(
            f"The process that was reading {batch[0][0]} and the files after it ended. Run the command again; "
            "if it stops at the same place, list the file at fault in .emberignore."
        ) from error


def _end(worker: subprocess.Popen[bytes]) -> None:
    worker.kill()
    with suppress(OSError), worker:  # which closes its pipes, and waits for it
        pass


def _serve(root: str) -> None:
    checkout = Checkout(root)
    with suppress(EOFError):
        while batch := pickle.load(sys.stdin.buffer):
            pickle.dump([read(checkout, path, known) for path, known in batch], sys.stdout.buffer)
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve(sys.argv[1])
