"""The hooks that coding agents run: one module for each event."""
