import os
import time

import pytest

from ember_core.process import output_of


def test_a_programs_output_is_read_whole_unless_it_fails_or_hangs():
    def run(script, timeout=30):
        return output_of(["/bin/sh", "-c", script], {"PATH": os.defpath}, timeout)

    assert run("head -c 300000 /dev/zero; echo noise >&2; cat") == bytes(300_000)
    assert run("true") == b""
    assert run("echo half; exit 1") is None
    started = time.monotonic()
    assert run("echo half; exec sleep 60", timeout=0.2) is None
    assert time.monotonic() - started < 30
    with pytest.raises(FileNotFoundError):
        output_of(["/no/such/program"], {}, 1)
