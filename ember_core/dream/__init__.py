"""The background worker, and the phases of the dream cycle that it runs."""
