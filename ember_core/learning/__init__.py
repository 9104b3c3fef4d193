"""Lessons from real work: finding them, and admitting them as memories."""
