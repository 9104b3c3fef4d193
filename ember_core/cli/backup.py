"""`ember backup` and `ember restore`. Neither needs a store that opens."""

from pathlib import Path

import click

from ember_core.cli.common import confirm_destruction, home, json_option, yes_option
from ember_core.cli.output import print_json, say, warn
from ember_core.text.clean import counted


@click.command("backup")
@click.argument("file", type=click.Path(path_type=Path), required=False)
@json_option
def backup(file: Path | None, as_json: bool) -> None:
    """Write the memories and the archive to one file, by default in the data folder.

    Agents may go on working meanwhile.
    """
    from ember_core.store.backup import back_up

    path = back_up(home(), file)
    if as_json:
        print_json({"path": str(path), "bytes": path.stat().st_size})
    else:
        say(f"Wrote {path} ({path.stat().st_size / 1e6:.1f} MB).")


@click.command("restore")
@click.argument("file", type=click.Path(path_type=Path))
@yes_option
@json_option
def restore(file: Path, yes: bool, as_json: bool) -> None:
    """Replace the memories and the archive with a backup's.

    What is there now is kept in the backups folder first, even if it is damaged. What you have
    purged, deleted, paused or trusted since stays so.
    """
    from ember_core.admin.restore import restore_backup

    def confirm(newer: int) -> None:
        losing = f" It lacks {counted(newer, 'memory', 'memories')} that you have now." if newer else ""
        confirm_destruction(
            f"Replace the memories and the archive in {home()} with those in {file}?{losing}", yes
        )

    done = restore_backup(home(), file, confirm)
    for warning in done.warnings:
        warn(warning)
    if as_json:
        print_json(done._asdict())
        return
    say(f"Restored {' and '.join(done.restored)} from {file}.")
    for path in done.kept:
        say(f"What was there is kept as {path}.")
