"""`python -m ember_core` is the `ember` command."""

from ember_core.cli.main import main

main()
