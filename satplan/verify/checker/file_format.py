"""A certificate on disk: a version line, a line of JSON, raw integer arrays and a checksum.

Nothing is compressed, so reading takes memory in proportion to the file. A field of a proof is an
`int`, `Ints`, `Rows`, a `list[int]` of integers of any size, or a `NamedTuple` of such fields. One
with a default may be missing.
"""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Annotated, Any, Literal
from zlib import crc32

import msgspec
import numpy as np

from satplan.errors import InputError
from satplan.rows import Ints, Rows
from satplan.runtime.files import failing_to, write_atomically
from satplan.verify.checker.audit import Rejected, require, require_within
from satplan.verify.checker.claim import Certificate, Claim
from satplan.verify.checker.denial import kind_of

MAGIC = b"satplan certificate "
VERSION_LINES = (MAGIC + b"1\n", MAGIC + b"2\n")
"""The last is written. It only adds kinds, keys and arrays, so one reader serves both."""
MAX_BYTES = 2**32
MAX_INTEGER_BYTES = 2**11
MAX_REDUCTIONS = 32


class _Array(msgspec.Struct, array_like=True):
    name: str
    width: Literal[1, 2, 4, 8]
    length: Annotated[int, msgspec.Meta(ge=0)]


class _Header(msgspec.Struct, forbid_unknown_fields=True):
    fingerprint: str
    claim: Claim
    proof: str | None
    arrays: list[_Array]
    reductions: Annotated[list[str], msgspec.Meta(max_length=MAX_REDUCTIONS)] = []
    as_numbers: bool = False


def write(certificate: Certificate, path: str | Path) -> None:
    fingerprint, claim, proof, reductions, as_numbers = certificate
    parts = {"": proof or (), **{f"{place}.": each for place, each in enumerate(reductions)}}
    arrays = {
        name: _narrowest(array)
        for prefix, part in parts.items()
        for name, array in _taken_apart(part, prefix)
    }
    layout = [_Array(name, array.itemsize, len(array)) for name, array in arrays.items()]
    kinds = [kind_of(type(each)) for each in reductions]
    header = _Header(
        fingerprint, claim, kind_of(type(proof)) if proof else None, layout, kinds, as_numbers
    )
    checksum = 0
    with write_atomically(path) as file:
        for part in (VERSION_LINES[-1], msgspec.json.encode(header), b"\n", *arrays.values()):
            file.write(part)
            checksum = crc32(part, checksum)
        file.write(checksum.to_bytes(4, "little"))


def _taken_apart(part: Any, prefix: str) -> Iterator[tuple[str, Ints]]:
    for field, value in zip(getattr(part, "_fields", ()), part, strict=True):
        name = prefix + field
        if isinstance(value, Rows):
            yield from ((f"{name}.sizes", value.sizes), (name, value.items))
        elif isinstance(value, tuple):
            yield from _taken_apart(value, f"{name}.")
        elif isinstance(value, list):
            digits = [n.to_bytes(n.bit_length() // 8 + 1, "little", signed=True) for n in value]
            yield f"{name}.sizes", np.array([*map(len, digits)], np.int64)
            yield name, np.frombuffer(b"".join(digits), np.int8)
        else:
            yield name, np.atleast_1d(value)


def _narrowest(array: Ints) -> Any:
    largest = max(int(array.max(initial=0)), ~int(array.min(initial=0)))
    width = next(width for width in (1, 2, 4, 8) if largest < 1 << 8 * width - 1)
    return np.ascontiguousarray(array, f"<i{width}")


def read(path: str | Path) -> Certificate:
    """Raises `InputError` if the file cannot be opened, and `Rejected` for anything in it."""
    with failing_to("read", path), Path(path).open("rb") as file:
        first_line = file.readline(len(MAGIC) + 2)
        require(first_line.startswith(MAGIC), "this is not a satplan certificate")
        require(not first_line.endswith(b"\r"), "the file's line ends were changed; it is binary")
        require(first_line in VERSION_LINES, "the certificate's format is not version 1 or 2")
        require(Path(path).stat().st_size <= MAX_BYTES, "the file is over the limit of 4 GB")
        content = file.read()
    body = memoryview(content)[:-4]
    checksum = crc32(body, crc32(first_line)).to_bytes(4, "little")
    require(content[-4:] == checksum, "the file is damaged or cut short: its checksum is wrong")
    position = content.find(b"\n") + 1
    try:
        header = msgspec.json.decode(body[:position], type=_Header)
    except (msgspec.DecodeError, UnicodeError, RecursionError, InputError) as error:
        raise Rejected(f"the header is malformed: {error}") from None
    size = sum(array.width * array.length for array in header.arrays)
    require(position + size == len(body), "the arrays do not fill the file")
    arrays = {}
    for array in header.arrays:
        arrays[array.name] = np.frombuffer(body, f"<i{array.width}", array.length, position)
        position += array.width * array.length
    from satplan.verify.checker.kinds import PROOFS, REDUCTIONS  # a writer needs only its own

    require(header.proof is None or header.proof in PROOFS, "the kind of proof is unknown")
    require(REDUCTIONS.keys() >= set(header.reductions), "a kind of reduction is unknown")
    proof = None if header.proof is None else _assembled(PROOFS[header.proof], "", arrays)
    kinds = enumerate(header.reductions)
    reductions = [_assembled(REDUCTIONS[kind], f"{place}.", arrays) for place, kind in kinds]
    return Certificate(header.fingerprint, header.claim, proof, reductions, header.as_numbers)


def _assembled(shape: Any, prefix: str, arrays: dict[str, Ints]) -> Any:
    present = {
        name.removeprefix(prefix).split(".")[0] for name in arrays if name.startswith(prefix)
    }
    return shape(
        **{
            field: _field(form, prefix + field, arrays)
            for field, form in shape.__annotations__.items()
            if field in present or field not in shape._field_defaults
        }
    )


def _field(form: Any, name: str, arrays: dict[str, Ints]) -> Any:
    def take(name: str) -> Ints:
        require(name in arrays, f"the array '{name}' is missing")
        return arrays[name]

    if form is not Rows and hasattr(form, "_fields"):
        return _assembled(form, f"{name}.", arrays)
    items = take(name)
    if form is int:
        require(len(items) == 1, f"'{name}' is not one number")
        return int(items[0])
    if form not in (Rows, list[int]):
        return items.astype(np.int64)
    sizes = take(f"{name}.sizes")
    require_within(sizes, 0, 2**31 if form is Rows else MAX_INTEGER_BYTES, f"a size in '{name}'")
    require(sizes.sum(dtype=np.int64) == len(items) < 2**31, f"'{name}' has wrong sizes")
    if form is Rows:
        require_within(items, 0, 2**31, f"an item of '{name}'")
        return Rows.sized(sizes, items)
    digits, spans = items.astype(np.int8).tobytes(), pairwise(accumulate(sizes.tolist(), initial=0))
    return [int.from_bytes(digits[start:end], "little", signed=True) for start, end in spans]
