"""Where Ember is working: the workspace, its checkout, the session and the author."""
