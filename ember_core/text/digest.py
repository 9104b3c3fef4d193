"""The one content hash."""

from _blake2 import blake2b  # hashlib would load OpenSSL into every hook


def digest(content: bytes | str) -> str:
    """A 128-bit hash as hex. Stores keep these, so the algorithm must not change."""
    data = content.encode("utf-8", "surrogatepass") if isinstance(content, str) else content
    return blake2b(data, digest_size=16).hexdigest()
