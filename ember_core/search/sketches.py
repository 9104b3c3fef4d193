"""A quick first pass over many vectors, on their sign bits alone.

Comparing 100,000 vectors exactly reads 150 MB. Their signs take 5 MB and rank the near ones well enough
to choose a few hundred for the exact comparison. A block holds SLOTS consecutive keys, stored byte
position by byte position, so that `bytes.translate` and big-integer addition score them all without numpy.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    import apsw

SLOTS = 1024
DECISIVE_SHARE = 0.55  # a query's weakest dimensions carry more noise than signal
_SIGNS = b"0" * 128 + b"1" * 128
_BIT_COUNTS = bytes(value.bit_count() for value in range(256))
_EVERY_BYTE = int.from_bytes(bytes(range(256)))
_EACH = int.from_bytes(b"\1" * 256)


def _packed(bits: bytes) -> bytes:
    return int(bits, 2).to_bytes((len(bits) + 7) // 8)


def _sketch(vector: bytes) -> bytes:
    return _packed(vector[3::4].translate(_SIGNS))


def block_bytes(vector: bytes) -> int:
    """The size of a block of vectors as long as this one."""
    return SLOTS * len(_sketch(vector))


def write(db: apsw.Connection, table: str, model: str, vectors: dict[int, bytes]) -> None:
    """Put the vectors' signs into their blocks. A block left blank is deleted."""
    blocks: dict[int, bytearray] = {}
    for key, vector in vectors.items():
        number, slot = divmod(key, SLOTS)
        sketch = _sketch(vector)
        if number not in blocks:
            old = db.execute(
                f"SELECT bits FROM {table}_sketches WHERE model = ? AND block = ?", (model, number)
            )
            blocks[number] = bytearray(old.get or block_bytes(vector))
        blocks[number][slot::SLOTS] = sketch
    for number, bits in blocks.items():
        if bits.strip(b"\0"):
            db.execute(
                f"INSERT OR REPLACE INTO {table}_sketches VALUES (?, ?, ?)", (model, number, bytes(bits))
            )
        else:
            db.execute(f"DELETE FROM {table}_sketches WHERE model = ? AND block = ?", (model, number))


class Sketches:
    """All of one model's sketches, read once for any number of queries."""

    def __init__(self, db: apsw.Connection, table: str, model: str) -> None:
        rows = list(db.execute(f"SELECT block, bits FROM {table}_sketches WHERE model = ?", (model,)))
        self._numbers: list[int] = [number for number, _ in rows]
        blocks = [memoryview(bits) for _, bits in rows]
        starts = range(0, len(blocks[0]) if blocks else 0, SLOTS)
        self._columns = [b"".join([block[at : at + SLOTS] for block in blocks]) for at in starts]

    def nearest_first(self, vector: bytes) -> Iterator[int]:
        """Every key in the blocks, used or not, by how many signs differ from the vector's."""
        distances = self._distances(vector)
        for distance in range(256):
            at = distances.find(distance)
            while at >= 0:
                yield self._numbers[at // SLOTS] * SLOTS + at % SLOTS
                at = distances.find(distance, at + 1)

    def _distances(self, vector: bytes) -> bytes:
        sizes = [abs(value) for value in memoryview(vector).cast("f")]
        kept = min(int(len(sizes) * DECISIVE_SHARE), 255)  # so that each sum fits its byte
        floor = sorted(sizes)[-kept - 1]
        mask = _packed(bytes([49 if size > floor else 48 for size in sizes]))
        total = 0
        for column, signs, decisive in zip(self._columns, _sketch(vector), mask, strict=False):
            differing = (_EVERY_BYTE ^ signs * _EACH) & decisive * _EACH
            total += int.from_bytes(
                column.translate(differing.to_bytes(256).translate(_BIT_COUNTS)), "little"
            )
        return total.to_bytes(len(self._numbers) * SLOTS, "little")
