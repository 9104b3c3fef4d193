"""A real `ember serve`, started in the working directory."""

import json
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit


class Server:
    def __init__(self, process):
        self.process = process
        printed = json.loads(process.stdout.readline())
        self.link, self.mcp_url, self.mcp_token = printed["url"], printed["mcp_url"], printed["mcp_token"]
        self.port = urlsplit(self.link).port


@contextmanager
def serving(*args, python=sys.executable):
    command = [python, "-I", "-m", "ember_core", "serve", "--port", "0", "--json", *args]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process)
        finally:
            process.terminate()
