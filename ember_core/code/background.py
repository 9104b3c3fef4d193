"""`python -m ember_core.code.background HOME ROOT` finishes an index that a search began."""

import os
import sys
from contextlib import suppress

from ember_core.code.build import build
from ember_core.code.index import IndexBusyError, open_index
from ember_core.project.project import open_project
from ember_core.store.log import log_error


def main(home: str, root: str) -> None:
    if sys.platform != "win32":
        os.nice(10)  # hooks and the user's own work come first
    os.environ.pop("EMBER_WORKSPACE", None)
    if not os.path.isdir(home):
        return
    with open_project(home, root) as project, open_index(project) as index, suppress(IndexBusyError):

        def stop_if_deleted(*progress: object) -> None:
            if not os.path.exists(index.path):
                raise SystemExit

        project.prepare_embedder(download=False)
        build(index, progress=stop_if_deleted)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:  # nobody is watching; `ember doctor` reads the log
        log_error(sys.argv[1], "code index", error)
