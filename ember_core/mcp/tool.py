"""What a tool is: a function whose signature gives its schema, and the reply that it returns."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal

from mcp import types
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from ember_core.errors import EmberError
from ember_core.mcp.arguments import as_meant
from ember_core.project.author import Author
from ember_core.project.project import Project
from ember_core.settings.validate import describe_invalid
from ember_core.text.clean import clip, size
from ember_core.text.fence import NOTICE, escape, fence

MAX_REPLY = 24_000  # bytes of quoted text; clients cut longer results, and the closing fence with them
MAX_NOTE = 2_000
MAX_RESULTS = 50
PAGE_BYTES, PAGE_LINES = 16_000, 1_000
CUT = "\n(Cut here. Ask for less at a time.)"


def about(text: str, **limits: Any) -> Any:
    """An argument's description and limits, for `Annotated`."""
    return Field(description=text, **limits)


Workspace = Annotated[str, about("Name or path, if not the current one")]
Limit = Annotated[int, Field(ge=1, le=MAX_RESULTS)]


@dataclass(frozen=True)
class Call:
    """What a tool's function is given first."""

    project: Project
    author: Author
    choose: Callable[[str], None] | None = None  # sets the workspace of later calls, where that is possible
    answers: Mapping[str, object] | None = None  # the user's, to the form that the tool asked for

    @property
    def has_checkout(self) -> bool:
        return os.path.isdir(self.project.checkout.root)


@dataclass(frozen=True)
class Reply:
    """Ember's own words, and then stored text, which is always fenced."""

    note: str
    quoted: str = ""
    notice: str = NOTICE
    form: types.ElicitRequest | None = None  # if the client can show it, the tool runs again with the answers

    def text(self) -> str:
        quoted = escape(self.quoted)
        if size(quoted) > MAX_REPLY:
            quoted = clip(quoted, MAX_REPLY) + CUT
        parts = [escape(clip(self.note, MAX_NOTE)), quoted and fence(quoted, self.notice)]
        return "\n".join(filter(None, parts))


@dataclass(frozen=True)
class Tool:
    """The function's name and docstring are the tool's. Its parameters after the first are the arguments."""

    function: Callable[..., Reply]
    effect: Literal["reads", "adds", "retires"]
    needs: Literal["nothing", "workspace", "checkout"] = "workspace"
    always_loaded: bool = False  # Claude Code shows its model only the names of the others, until it asks

    @property
    def name(self) -> str:
        return self.function.__name__

    def definition(self) -> types.Tool:
        annotations = types.ToolAnnotations(read_only_hint=self.effect == "reads", open_world_hint=False)
        if self.effect != "reads":
            annotations.destructive_hint = self.effect == "retires"
        return types.Tool(
            name=self.name,
            description=" ".join((self.function.__doc__ or "").split()),
            input_schema=self._schema,
            annotations=annotations,
            _meta={"anthropic/alwaysLoad": True} if self.always_loaded else None,
        )

    def parse(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Every argument's value, `workspace` included. An unknown one is refused, lest it be lost."""
        properties = self._schema["properties"]
        meant = {
            name: value
            for name, value in as_meant(given, properties).items()
            if value not in (None, "") or name in self._schema.get("required", ())
        }
        try:
            return dict(self._arguments.model_validate(meant))
        except ValidationError as error:
            raise EmberError(
                f"{describe_invalid(error)}. {self.name} takes: {', '.join(properties)}."
            ) from None

    def run(self, call: Call, arguments: Mapping[str, Any]) -> Reply:
        wanted = inspect.signature(self.function).parameters
        return self.function(call, **{name: value for name, value in arguments.items() if name in wanted})

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            each.name: (each.annotation, ... if each.default is each.empty else each.default)
            for each in list(inspect.signature(self.function).parameters.values())[1:]
        }
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
        fields.setdefault("workspace", (Workspace, ""))
        return create_model(self.name, __config__=config, **fields)

    @cached_property
    def _schema(self) -> dict[str, Any]:
        schema = self._arguments.model_json_schema()
        return _compact(schema, schema.get("$defs", {}))


def page(text: str, offset: int) -> tuple[str, int | None]:
    """A page of a long text, and the offset of the next, if there is one."""
    fitting = escape(text)[offset:].encode()[:PAGE_BYTES].decode(errors="ignore")
    shown = "".join(fitting.splitlines(keepends=True)[:PAGE_LINES])
    end = offset + len(shown)
    return shown, end if end < len(text) and shown else None


def keyword_note(project: Project) -> str:
    """A sentence to add after a search that had to do without vectors."""
    return f" Search is by keyword only. {project.keyword_only}" if project.keyword_only else ""


def _compact(schema: dict[str, Any], definitions: dict[str, Any]) -> dict[str, Any]:
    """A schema without titles, empty defaults, references or unions, which cost context or trip clients."""
    if "$ref" in schema:
        schema = {**definitions[schema["$ref"].rpartition("/")[2]], "description": None, **schema}
    if "anyOf" in schema:
        schema = {**schema["anyOf"][0], **schema}
    kept = {key: schema[key] for key in ("type", "enum", "description", "default") if schema.get(key)}
    kept |= {key: schema[key] for key in ("maximum", "required") if key in schema}
    if "items" in schema:
        kept["items"] = _compact(schema["items"], definitions)
    if "properties" in schema:
        kept["properties"] = {
            name: _compact(each, definitions) for name, each in schema["properties"].items()
        }
    return kept
