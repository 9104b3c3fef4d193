"""`ember remember`."""

from typing import Any

from ember_core.cli.common import person, project_command, text_argument
from ember_core.cli.options import field_options, given_fields
from ember_core.cli.present import report_saved
from ember_core.memory import save
from ember_core.project.project import Project


@project_command("remember", embeds=True)
@text_argument("content", "--content")
@field_options
def remember(project: Project, content: str, as_json: bool, **options: Any) -> None:
    """Save a memory.

    Say what is true and why, and name the code that it is about: it is withheld once that code no longer
    bears it out. With - as TEXT it is read from stdin.
    """
    report_saved(save.remember(project, person(), content, **given_fields(project, options)), as_json)
