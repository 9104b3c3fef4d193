"""Where onnxruntime has no wheel, Ember works by keyword, does not nag, and the doctor says what would help."""

from ember_core.embedding import prepare


def test_without_onnxruntime(ember, fire, monkeypatch):
    monkeypatch.setattr(prepare, "find_spec", lambda name: None)
    ember("remember", "Invoices are numbered by the ledger service.")
    assert ember.contents("recall", "who numbers invoices?")
    told = fire.prompt("How does the ledger service number the invoices?")
    assert "ledger service" in told.context and told.message == ""
    [model] = [finding for finding in ember.json("doctor") if finding["area"] == "Model"]
    assert model["level"] == "note" and "--python 3.13" in model["fix"]
