"""The life of a memory: save, review, revise, link, undo."""
