"""The one list of files that hold secrets by their name. Ember never indexes, copies, quotes or shows them."""

_FOLDERS = frozenset([".ssh", ".aws", ".gnupg", ".kube"])
_SUFFIXES = frozenset(
    "env pem key p8 p12 pfx jks keystore kdbx ppk gpg asc tfvars tfstate ovpn".split()  # noqa: SIM905
)
_NAMES = frozenset(
    """.envrc .netrc _netrc .npmrc .pypirc .pgpass .my.cnf .htpasswd .git-credentials .dockercfg .dev.vars
    .s3cfg .vault-token kubeconfig secret secrets credentials .secret .secrets .credentials""".split()  # noqa: SIM905
)
_KEYS = ("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519")
_DATA = frozenset(["json", "yml", "yaml", "toml", "ini", "properties", "cfg", "conf", "xml", "csv"])
_TELLING = (".secret.", ".secrets.", ".credential.", ".credentials.", ".service.account.", ".serviceaccount.")
_SEPARATORS = str.maketrans("_-", "..")


def is_secret_file(path: str) -> bool:
    """Whether a path, with `/` between its parts, names such a file. Code about secrets is not one."""
    *folders, name = path.lower().split("/")
    _, dot, suffix = name.rpartition(".")
    dotted = f".{name.translate(_SEPARATORS)}"
    return (
        name.removesuffix(".txt") in _NAMES
        or bool(dot and suffix in _SUFFIXES)
        or name.startswith((".env.", ".env_", ".env-"))
        or (name.startswith(_KEYS) and (not dot or suffix in ("pub", "bak", "old", "txt")))
        or ".tfvars." in name
        or ".tfstate." in name
        or (suffix in _DATA and any(word in dotted for word in _TELLING))
        or not _FOLDERS.isdisjoint(folders)
    )
