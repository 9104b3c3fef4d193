import pytest

from ember_core import http


@pytest.mark.parametrize(
    ("name", "value"), [("ALL_PROXY", "socks://proxy.invalid"), ("SSL_CERT_FILE", "gone.pem")]
)
def test_a_variable_that_cannot_be_used_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    monkeypatch.delenv(name.lower(), raising=False)
    with pytest.raises(http.UnreachableError, match=name):
        http._client.__wrapped__(is_local=False)
