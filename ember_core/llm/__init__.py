"""Optional language models: one call with no tools, a validated answer, caps and a ledger."""
