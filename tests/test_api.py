import pytest

import ember_core
from ember_core import ConflictError, Ember, EmberError, NotFoundError, StoreError


def test_the_facade_covers_the_life_of_a_memory(repo):
    repo.write("limits.py", "MAX_CART = 20\n")
    with Ember(repo.path) as memory:
        saved = memory.remember(
            "MAX_CART is 20 because receipts are one page.", files=["limits.py"], tags=["cart"]
        )
        assert (saved.freshness, saved.files, saved.created_at.tzname()) == ("fresh", ("limits.py",), "UTC")
        assert memory.recall("how many items fit in a basket?") == [saved]
        repo.write("limits.py", "MAX_CART = 30\n")
        assert (memory.recall("cart"), [each.id for each in memory.refresh()]) == ([], [saved.id])
        new = memory.supersede(saved, "MAX_CART is 30.")
        assert memory.forget(memory.confirm(new.id[:8])).status == "forgotten"
        assert memory.undo() == memory.memories() == [memory.get(new)]
        with pytest.raises(NotFoundError):
            memory.get("nothing")


def test_approval_binds_to_the_text_that_was_read(project, ember):
    ember("import", "-", input='{"content": "First."}\n{"content": "Other."}')
    with Ember() as memory:
        other, shown = memory.proposals()
        edited = memory.edit(shown, "Second.")
        with pytest.raises(ConflictError):
            memory.approve(shown)
        assert (memory.approve(edited).status, memory.reject(other).status) == ("active", "rejected")


def test_every_public_name_resolves():
    assert [getattr(ember_core, name).__name__ for name in ember_core.__all__] == ember_core.__all__


def test_mistakes_and_a_failing_store_raise_embers_own_errors(project):
    with pytest.raises(NotFoundError, match="no folder"):
        Ember("missing")
    with Ember() as memory:
        with pytest.raises(EmberError, match="Unknown status"):
            memory.memories(status="approved")
        with pytest.raises(EmberError, match="not one string"):
            memory.recall("cart", kinds="fact")
        memory._project.db.set_busy_timeout(0)
        with project.db, pytest.raises(StoreError, match="locked"):
            memory.remember("A fact.")
