import pytest

from ember_core.text.secret_files import is_secret_file


@pytest.mark.parametrize(
    "path",
    [".env", "api/.env.local", "prod.env", "Server.PEM", "id_rsa", "id_ed25519_work", ".aws/config", ".npmrc",
     "config/app-secrets.yaml", "service_account.json", "a.tfstate.backup", "secrets.txt", ".dev.vars"],
)  # fmt: skip
def test_files_that_hold_secrets(path):
    assert is_secret_file(path)


@pytest.mark.parametrize(
    "path",
    ["secrets.py", "credentials.go", "id_rsa_loader.py", "id_map.json", "env", "key", "secretary.json"],
)
def test_files_that_only_sound_so(path):
    assert not is_secret_file(path)
