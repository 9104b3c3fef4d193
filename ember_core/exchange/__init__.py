"""Memories that come from or go to files: exports, Markdown notes and a team's shared folder."""
