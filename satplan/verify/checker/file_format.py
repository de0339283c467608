"""A certificate on disk: a version line, a line of JSON, raw integer arrays and a checksum.

Nothing is compressed, so reading takes memory in proportion to the file.
"""

from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple
from zlib import crc32

import msgspec
import numpy as np

from satplan.errors import InputError
from satplan.rows import Ints, Rows
from satplan.runtime.files import failing_to, write_atomically
from satplan.verify.checker.audit import Rejected, require, require_within
from satplan.verify.checker.claim import Claim
from satplan.verify.checker.kinds import KINDS, Proof, kind_of

MAGIC = b"satplan certificate "
VERSION_LINE = MAGIC + b"1\n"
MAX_BYTES = 2**32


class Certificate(NamedTuple):
    fingerprint: str
    claim: Claim
    proof: Proof | None


class _Array(msgspec.Struct, array_like=True):
    name: str
    width: Literal[1, 2, 4, 8]
    length: Annotated[int, msgspec.Meta(ge=0)]


class _Header(msgspec.Struct, forbid_unknown_fields=True):
    fingerprint: str
    claim: Claim
    proof: str | None
    arrays: list[_Array]


def write(certificate: Certificate, path: str | Path) -> None:
    arrays = {}
    for name, value in certificate.proof._asdict().items() if certificate.proof else ():
        if isinstance(value, Rows):
            arrays[f"{name}.sizes"] = _narrowest(value.sizes)
        arrays[name] = _narrowest(value.items if isinstance(value, Rows) else np.atleast_1d(value))
    layout = [_Array(name, array.itemsize, len(array)) for name, array in arrays.items()]
    header = _Header(certificate.fingerprint, certificate.claim, kind_of(certificate.proof), layout)
    checksum = 0
    with write_atomically(path) as file:
        for part in (VERSION_LINE, msgspec.json.encode(header), b"\n", *arrays.values()):
            file.write(part)
            checksum = crc32(part, checksum)
        file.write(checksum.to_bytes(4, "little"))


def _narrowest(array: Ints) -> Any:
    largest = max(int(array.max(initial=0)), ~int(array.min(initial=0)))
    width = next(width for width in (1, 2, 4, 8) if largest < 1 << 8 * width - 1)
    return np.ascontiguousarray(array, f"<i{width}")


def read(path: str | Path) -> Certificate:
    """Raises `InputError` if the file cannot be opened, and `Rejected` for anything in it."""
    with failing_to("read", path), Path(path).open("rb") as file:
        first_line = file.readline(len(VERSION_LINE))
        require(first_line.startswith(MAGIC), "this is not a satplan certificate")
        require(first_line != MAGIC + b"1\r", "the file's line ends were changed; it is binary")
        require(first_line == VERSION_LINE, "the certificate's format is not version 1")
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
    proof = None if header.proof is None else _assembled(header.proof, arrays)
    return Certificate(header.fingerprint, header.claim, proof)


def _assembled(kind: str, arrays: dict[str, Ints]) -> Proof:
    require(kind in KINDS, "the kind of proof is unknown")

    def take(name: str) -> Ints:
        require(name in arrays, f"the array '{name}' is missing")
        return arrays[name]

    fields: list[Any] = []
    for name, shape in KINDS[kind].__annotations__.items():
        items = take(name)
        if shape is Rows:
            sizes = take(f"{name}.sizes")
            require_within(items, 0, 2**31, f"an item of '{name}'")
            require_within(sizes, 0, 2**31, f"a size in '{name}'")
            require(sizes.sum(dtype=np.int64) == len(items) < 2**31, f"'{name}' has wrong sizes")
            fields.append(Rows.sized(sizes, items))
        elif shape is int:
            require(len(items) == 1, f"'{name}' is not one number")
            fields.append(int(items[0]))
        else:
            fields.append(items.astype(np.int64))
    return KINDS[kind](*fields)
