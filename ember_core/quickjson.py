"""JSON through the standard library's C accelerator.

`import json` also imports `re` and `enum`, which costs most of an interpreter start in every hook.
"""

from __future__ import annotations

import _json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_accelerator: Any = _json


class _Dialect:
    strict = True
    object_hook = object_pairs_hook = array_hook = None
    parse_float = parse_constant = float
    parse_int = int


def _refuse(value: object) -> None:
    raise TypeError(f"{type(value).__name__} is not JSON")


_scan = _accelerator.make_scanner(_Dialect)
_encode = _accelerator.make_encoder(
    None, _refuse, _accelerator.encode_basestring, None, ":", ",", False, False, True
)


def loads(text: str) -> Any:
    """Parse one JSON document, or raise ValueError."""
    try:
        value, end = _scan(text, 0)
        if not text[end:].strip():
            return value
    except (StopIteration, SystemError, ValueError):
        pass  # the accelerator cannot word its errors without the json package
    import json

    return json.loads(text)


def dumps(value: object) -> str:
    """Compact JSON, with non-ASCII characters left as they are."""
    return "".join(_encode(value, 0))
