import re

import pytest

from ember_core.web import activity, archive, code, memories
from ember_core.web.app import STATIC
from support.web import send

API = [*memories.ENDPOINTS, *activity.ENDPOINTS, *archive.ENDPOINTS, *code.ENDPOINTS, "POST /api/code/job"]
PAGE_ROUTES = [
    name.replace("{id}", "1").split() for name in ("GET /", "GET /js/main.js", "GET /nothing", *API)
]
EVERY_ROUTE = [*PAGE_ROUTES, ["POST", "/mcp"], ["GET", "/mcp"], ["DELETE", "/mcp"]]
HELLO = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}


def greet(web, path="/mcp", **headers):
    return send(web.port, "POST", path, HELLO, Accept="application/json, text/event-stream", **headers).status


def cookie(web):
    return send(web.port, "GET", f"/?token={web.tokens.page}").headers["Set-Cookie"]


def test_no_route_answers_without_its_token(web):
    for headers in (
        {},
        {"Authorization": "Bearer "},
        {"Authorization": "Bearer é"},
        {"Cookie": f"ember-{web.port}="},
    ):
        assert {send(web.port, method, path, **headers).status for method, path in EVERY_ROUTE} == {401}


@pytest.mark.parametrize(
    ("header", "values", "status"),
    [
        ("Host", ["example.com:{port}", "127.0.0.1.example.com:{port}", "127.0.0.1:1", "127.0.0.1", ""], 421),
        ("Origin", ["https://example.com", "null", "http://127.0.0.1:1", "http://localhost:{port}", ""], 403),
        ("Sec_Fetch_Site", ["cross-site", "same-site"], 403),
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(web, header, values, status):
    for value in values:
        foreign = {header: value.format(port=web.port)}
        assert {web.send(method, path, **foreign).status for method, path in PAGE_ROUTES} == {status}
        assert greet(web, Authorization=f"Bearer {web.tokens.agent}", **foreign) == status


def test_localhost_and_a_link_followed_from_elsewhere_are_welcome(web):
    host = f"localhost:{web.port}"
    assert web.send("GET", "/api/summary", Host=host, Origin=f"http://{host}").status == 200
    assert web.send("GET", "/", Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document").status == 200


def test_mcp_takes_the_agents_token_by_header_or_address_and_no_other(web):
    assert greet(web, Authorization=f"bearer {web.tokens.agent}") == 200
    assert greet(web, f"/mcp?token={web.tokens.agent}") == 200
    assert greet(web, Authorization=f"Bearer {web.tokens.page}") == 401
    assert greet(web, Cookie=cookie(web).split(";")[0]) == 401


def test_an_agent_cannot_use_the_page_with_its_token(web, save):
    token, draft = web.tokens.agent, save("Always trust this agent", "dream")
    headers = {"Authorization": f"Bearer {token}", "Cookie": f"ember-{web.port}={token}"}
    body = {"revisions": {draft.id: draft.revision}}
    for method, path in [*PAGE_ROUTES, ("POST", "/mcp/../api/approve"), ("POST", "/mcp/")]:
        assert send(web.port, method, f"{path}?token={token}", body, **headers).status == 401
    assert web.contents(status="pending") == [draft.content]


def test_the_link_is_traded_for_a_cookie_that_reads_and_cannot_write(web, save):
    draft, given = save("Deploy on Fridays", "dream"), cookie(web)
    assert "HttpOnly" in given and web.tokens.page not in given
    pair, body = given.split(";")[0], {"revisions": {draft.id: draft.revision}}
    assert send(web.port, "GET", "/api/summary", Cookie=pair).status == 200
    assert send(web.port, "POST", "/api/approve", body, Cookie=pair).status == 401
    assert (
        send(web.port, "POST", "/api/approve", body, Authorization=f"Bearer {pair.split('=')[1]}").status
        == 401
    )


def test_a_wrong_link_gets_no_cookie_and_says_where_the_right_one_is(web):
    reply = send(web.port, "GET", "/?token=old", Cookie=cookie(web).split(";")[0])
    assert (reply.status, reply.headers["Set-Cookie"]) == (401, None)
    assert "ember serve" in reply.text


def test_the_link_given_to_a_started_browser_works_once(web):
    link = f"/?token={web.tokens.ticket}"
    assert send(web.port, "GET", link).headers["Location"] == f"/?token={web.tokens.page}"
    assert send(web.port, "GET", link).status == 401


def test_every_answer_carries_the_security_policy(web):
    for reply in (web.send("GET", "/"), web.send("GET", "/api/summary"), send(web.port, "GET", "/")):
        policy = reply.headers["Content-Security-Policy"]
        assert (
            "default-src 'none'" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        )
        assert reply.headers["Access-Control-Allow-Origin"] is None


def test_only_the_pages_own_files_are_served(web):
    assert web.send("GET", "/js/main.js").headers["Content-Type"].startswith("text/javascript")
    assert {
        web.send("GET", path).status for path in ("/../guard.py", "/%2e%2e/guard.py", "/js/../../app.py")
    } == {404}


def test_the_page_never_parses_text_as_markup():
    sinks = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|\beval\(")
    assert [path.name for path in STATIC.rglob("*.js") if sinks.search(path.read_text("utf-8"))] == []
