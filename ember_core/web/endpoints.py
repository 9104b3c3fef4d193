"""Turning plain functions into JSON routes: arguments are validated, a project opened, errors worded."""

import inspect
import json
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Annotated, Any

import apsw
from pydantic import ConfigDict, Field, ValidationError, validate_call
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from ember_core.errors import ConflictError, EmberError, NotFoundError, StoreError
from ember_core.memory.decisions import NotAsShownError
from ember_core.project.author import Author
from ember_core.project.project import Project, open_project
from ember_core.project.workspaces import find_workspace
from ember_core.settings.validate import describe_invalid
from ember_core.store.log import describe_failure
from ember_core.text.limits import MAX_QUERY, check_limit

MAX_BODY = 2 * 2**20  # bytes; the longest memory fits even if every character is escaped
MAX_PAGE = 200
PERSON = Author("user")

Limit = Annotated[int, Field(ge=1, le=MAX_PAGE)]
Offset = Annotated[int, Field(ge=0, le=10**9)]
Key = Annotated[int, Field(ge=1, lt=2**63)]
Query = Annotated[str, Field(max_length=MAX_QUERY)]
Json = dict[str, Any]
Handler = Callable[..., Any]
# "GET /api/…" to a function of a project and keyword arguments. One that must answer even when the store
# cannot be opened takes the `site` in place of the project.
Endpoints = dict[str, Handler]

_STATUS = ((NotFoundError, 404), (ConflictError, 409), (StoreError, 503), (EmberError, 400))
_ARGUMENTS = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Site:
    """Where `ember serve` was started."""

    home: str
    folder: str
    workspace: str | None = None

    @contextmanager
    def open(self, workspace: str | None = None) -> Iterator[Project]:
        """The server's own project, or that of another workspace which exists."""
        with open_project(self.home, self.folder, self.workspace) as project:
            project.prepare_embedder(download=False)
            wanted = find_workspace(project.db, workspace) if workspace else project.workspace
            yield project if wanted.id == project.workspace.id else project.elsewhere(wanted)

    def root(self) -> str:
        """The folder of the site's workspace, as far as a damaged store lets it be known."""
        try:
            with replace(self, workspace=None).open(self.workspace) as project:
                return project.checkout.root if os.path.isdir(project.checkout.root) else self.folder
        except (EmberError, OSError, apsw.Error):
            return self.folder


def route(site: Site, name: str, handler: Handler) -> Route:
    """Arguments come from the path, and from the query string of a GET or the JSON object of a POST."""
    method, path = name.split()
    call = validate_call(config=_ARGUMENTS)(handler)

    takes_site = "site" in inspect.signature(handler).parameters

    def answer(workspace: str | None, arguments: dict[str, Any]) -> Response:
        if takes_site:
            return _json(call(replace(site, workspace=workspace or site.workspace), **arguments))
        with site.open(workspace) as project:
            return _json(call(project, **arguments))

    async def endpoint(request: Request) -> Response:
        query = dict(request.query_params)
        workspace = query.pop("workspace", None)
        try:
            arguments = await _body(request) if method == "POST" else query
            return await run_in_threadpool(answer, workspace, arguments | request.path_params)
        except ValidationError as error:
            return _json({"error": f"{describe_invalid(error)}."}, 400)
        except NotAsShownError as error:
            return _json({"error": str(error), "changed": error.ids}, 409)
        except Exception as error:
            status = next((code for kind, code in _STATUS if isinstance(error, kind)), 500)
            return _json({"error": describe_failure(site.home, "web", error)}, status)

    return Route(path, endpoint, methods=[method])


async def _body(request: Request) -> dict[str, Any]:
    # A form on another site cannot send this type, whatever headers an old browser leaves out.
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise EmberError("Send JSON, with the Content-Type application/json.")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        check_limit("The request", len(body), MAX_BODY, "bytes or more")
    try:
        arguments = json.loads(body)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise EmberError("The request must be one JSON object.")
    return arguments


def _json(value: object, status: int = 200) -> Response:
    # Escaped to ASCII, since a file's name need not be valid UTF-8.
    return Response(json.dumps(value), status, media_type="application/json")


def offset_page(items: Sequence[object], after: int, limit: int) -> Json:
    """A page, from up to one item more than it holds."""
    return {"items": items[:limit], "next": after + limit if len(items) > limit else None}
