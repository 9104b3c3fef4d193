"""What a session leaves behind: handoffs and checkpoints."""
