"""The `ember` command, run in the test's own process."""

import json

from click.testing import CliRunner

from ember_core.cli.main import cli


class Cli:
    def __call__(self, *args, code=0, input=None):
        """The result, with `stdout` and `stderr`, of a command that must exit with `code`."""
        result = CliRunner().invoke(cli, list(map(str, args)), input=input, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *args, **options):
        return json.loads(self(*args, "--json", **options).stdout)

    def contents(self, *args):
        """The text of each memory that a command lists."""
        return [memory["content"] for memory in self.json(*args)]
