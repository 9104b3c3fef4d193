"""The process that `grep` starts. It reads a job from stdin, and prints each match's key and position."""

import faulthandler
import json
import re
import sys

import apsw

GRACE = 2  # seconds


def main() -> None:
    job = json.load(sys.stdin)
    faulthandler.dump_traceback_later(job["seconds"] + GRACE, exit=True)  # even if the parent has died
    try:
        pattern = re.compile(job["pattern"], re.MULTILINE | (re.IGNORECASE if job["ignore_case"] else 0))
    except (re.error, RecursionError, OverflowError, ValueError) as error:
        sys.exit(f"That is not a regular expression: {error}. Put a backslash before any of ()[]{{}}*+?|.")
    db = apsw.Connection(job["path"], flags=apsw.SQLITE_OPEN_READONLY)
    db.set_busy_timeout(int(job["seconds"] * 1000))
    keys = db.execute(
        f"SELECT key FROM turns WHERE {job['where']} ORDER BY at DESC, key DESC", job["bindings"]
    )
    wanted = job["limit"]
    for (key,) in keys:
        if match := pattern.search(db.execute("SELECT text FROM turns WHERE key = ?", (key,)).get or ""):
            print(json.dumps([key, match.start()]), flush=True)
            if not (wanted := wanted - 1):
                break


if __name__ == "__main__":
    main()
