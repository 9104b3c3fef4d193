import os
import re
import shlex
import signal
import stat
import subprocess
import sys

from ember_core.settings.agent_token import agent_token
from ember_core.web.server import listen
from support.waiting import files_holding
from support.web import send


def test_serve_prints_a_working_link_and_the_lines_for_agents_then_stops_on_ctrl_c(project, home):
    command = [sys.executable, "-I", "-m", "ember_core", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            lines = [process.stdout.readline().strip() for _ in range(6)]
            port, page_token = re.fullmatch(r"http://127\.0\.0\.1:(\d+)/\?token=(\w+)", lines[1]).groups()
            assert "<title>Ember</title>" in send(int(port), "GET", f"/?token={page_token}").text
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    url, token = f"http://127.0.0.1:{port}/mcp", agent_token(project.home)
    assert shlex.split(lines[4])[-4:] == ["ember", url, "--header", f"Authorization: Bearer {token}"]
    assert shlex.split(lines[5]) == ["codex", "mcp", "add", "ember", "--url", f"{url}?token={token}"]
    assert (process.returncode, "Traceback" in errors) == (0, False)
    assert files_holding(home, page_token) == []


def test_it_listens_on_loopback_only_and_says_plainly_when_the_port_is_taken(ember, project):
    token = agent_token(project.home)
    with listen(0) as taken:
        host, port = taken.getsockname()
        result = ember("serve", "--port", port, "--new-token", code=1)
    assert host == "127.0.0.1"
    assert f"Port {port} is already in use" in result.stderr and "--port" in result.stderr
    assert agent_token(project.home) == token


def test_the_agents_token_is_private_and_kept_until_renewed(project):
    first, path = agent_token(project.home), os.path.join(project.home, "mcp-token")
    assert stat.S_IMODE(os.stat(path).st_mode) == 0o600
    assert agent_token(project.home) == first != agent_token(project.home, renew=True)


def test_an_emptied_token_file_does_not_open_the_server(project, home):
    (home / "ember" / "mcp-token").write_text("\r\n")
    assert len(agent_token(project.home)) == 48
