- id: ember-check
  name: outdated lines in instruction files
  description: Finds lines of CLAUDE.md, AGENTS.md and the like that name what has left the repository.
  entry: ember check
  language: python
  # A change to any file can outdate a line.
  always_run: true
  pass_filenames: false
