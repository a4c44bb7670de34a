"""Batches and rows as msgpack, for exchanges and spill files.

msgpack's extension types are slow, so rows are packed by column, and a column of decimals or dates is converted whole.
Each packed batch is self-contained: it holds its own copy of the envelopes that it refers to.
"""

from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from decimal import Decimal
from functools import cache
from itertools import count, starmap
from pkgutil import resolve_name
from typing import Any, TypeGuard, cast

import msgpack
from msgspec import structs

from clinker.batch import Batch
from clinker.columns import Column, DelimitedRows, Delimiters, Shared, Text, Verbatim, constant, is_constant, whole_rows
from clinker.documents import Dialect, Envelope, Frame, Location, Row
from clinker.values import JsonNumber

# For each class that msgpack lacks: how to make text of it, and how to read that back.
_AS_TEXT: dict[type, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    Decimal: (str, Decimal),
    date: (date.isoformat, date.fromisoformat),
    datetime: (datetime.isoformat, datetime.fromisoformat),
    JsonNumber: (lambda number: number.digits, JsonNumber),
    int: (hex, lambda text: int(text, 16)),  # Only those past 64 bits.
}
_CODES = {cls: code for code, cls in enumerate(_AS_TEXT)}
_READERS = [read for _, read in _AS_TEXT.values()]
_LENGTH_BYTES = 8
_BETWEEN_STRINGS = "\0"
# The codes of the other column encodings. A code from 0 up means the texts of one class in `_AS_TEXT`.
_PLAIN, _LOCATIONS, _SHARED, _TEXT, _CELLS, _CONSTANT, _STRINGS = range(-7, 0)
_CELL_FORMS = [(Verbatim, None), *((Text, parse) for parse in (None, int, Decimal, date.fromisoformat))]


def _extension(value: Any) -> Any:
    if type(value) in _AS_TEXT:
        return msgpack.ExtType(_CODES[type(value)], _AS_TEXT[type(value)][0](value).encode())
    return str(value) if isinstance(value, str) else list(value)


def pack(value: Any) -> bytes:
    """Serialise plain data. Tuples are unpacked as lists."""
    packed: bytes = msgpack.packb(value, default=_extension, strict_types=True, unicode_errors="surrogatepass")
    return packed


def _from_extension(code: int, data: bytes) -> Any:
    return _READERS[code](data.decode())


def unpack(data: bytes) -> Any:
    return msgpack.unpackb(data, ext_hook=_from_extension, strict_map_key=False, unicode_errors="surrogatepass")


def _encode_columns(columns: list[Column]) -> list[Any]:
    """Columns that show most of the cells of the same delimited rows travel as those rows' text."""
    whole, first_slots = whole_rows(columns), dict[int, int]()

    def encode(slot: int, column: Any) -> list[Any]:
        if not (_has_known_form(column) and column.slot is not None and (rows := whole.get(id(column.source)))):
            return _encode_column(column)
        first = first_slots.setdefault(id(rows), slot)
        source = [rows.text, list(rows.delimiters), rows.size, rows.width] if first == slot else first
        return [_CELLS, [source, column.slot, _CELL_FORMS.index((type(column), column.parse))]]

    return list(map(encode, count(), columns))


def _has_known_form(column: Any) -> TypeGuard[Text]:
    return isinstance(column, Text) and (type(column), column.parse) in _CELL_FORMS


def _decode_columns(encoded: list[Any]) -> list[Column]:
    columns: list[Any] = []
    for code, column in encoded:
        if code != _CELLS:
            columns.append(_decode_column(code, column))
            continue
        (source, slot, _), (kind, parse) = column, _CELL_FORMS[column[2]]
        if type(source) is int:
            rows = columns[source].source
        else:
            rows = DelimitedRows(source[0], Delimiters(*source[1]), source[2])
            rows.have_width(source[3])
        columns.append(kind(rows, slot, parse))
    return columns


def _encode_column(values: Sequence[Any]) -> list[Any]:
    if len(values) > 1 and is_constant(values):
        return [_CONSTANT, [_encode_column([values.source[0] if type(values) is Shared else values[0]]), len(values)]]
    if type(values) is Shared and len(values.source) < len(values):
        # A source may hold a null that no row picks, although the column's type has none. Writers allow that in text.
        encode = _encode_text if type(values.source) is Text and _has_known_form(values.source) else _encode_column
        return [_SHARED, [encode(values.source), list(values.picks)]]
    if _has_known_form(values) and values.parse:
        return _encode_text(values)
    values = list(values)
    if values and type(values[0]) is str and (joined := _joined(values)) is not None:
        return [_STRINGS, joined]
    classes = set(map(type, values))
    if classes == {Location}:
        numbers: dict[int, tuple[int, Location]] = {}
        picks = [numbers.setdefault(id(location), (len(numbers), location))[0] for location in values]
        return [_LOCATIONS, [picks, [list(structs.astuple(location)) for _, location in numbers.values()]]]
    present = classes - {type(None)}
    if len(present) != 1 or (cls := present.pop()) is int or cls not in _AS_TEXT:
        return [_PLAIN, values]
    as_text = _AS_TEXT[cls][0]
    if len(classes) == 1:
        return [_CODES[cls], _BETWEEN_STRINGS.join(map(as_text, values))]
    return [_CODES[cls], [None if value is None else as_text(value) for value in values]]


def _encode_text(column: Any) -> list[Any]:
    return [_TEXT, [_encode_column(column.texts()), _CELL_FORMS.index((Text, column.parse))]]


def _joined(values: list[Any]) -> str | None:
    """Strings as one text, which is several times faster to pack. None if that cannot be split again."""
    try:
        joined = _BETWEEN_STRINGS.join(values)
    except TypeError:
        return None
    return joined if joined.count(_BETWEEN_STRINGS) < len(values) else None


def _decode_column(code: int, column: Any) -> Column:
    if code == _PLAIN:
        return cast(Column, column)
    if code == _SHARED:
        return Shared(_decode_column(*column[0]), column[1])
    if code == _STRINGS:
        return str.split(column, _BETWEEN_STRINGS)
    if code == _CONSTANT:
        return constant(_decode_column(*column[0])[0], column[1])
    if code == _TEXT:
        return Text(_decode_column(*column[0]), parse=_CELL_FORMS[column[1]][1])
    if code == _LOCATIONS:
        return Shared([Location(*fields) for fields in column[1]], column[0])
    read = _READERS[code]
    if type(column) is str:
        return list(map(read, column.split(_BETWEEN_STRINGS)))
    return [text and read(text) for text in column]


def pack_columns(size: int, columns: list[Column]) -> bytes:
    return pack([size, list(map(_encode_column, columns))])


def pack_rows(rows: Sequence[Row]) -> bytes:
    return pack_columns(len(rows), list(zip(*rows, strict=True)))


def unpack_rows(data: bytes) -> list[Row]:
    size, columns = unpack(data)
    return list(zip(*(_decode_column(*column) for column in columns), strict=True)) if columns else [()] * size


def pack_slice(label: Any, columns: list[Column]) -> bytes:
    """Serialise some columns and any plain data. Like batches, slices can be concatenated."""
    return _framed(pack([label, _encode_columns(columns)]))


def unpack_slices(data: bytes) -> Iterator[tuple[Any, list[Column]]]:
    return ((label, _decode_columns(columns)) for label, columns in _frames(data))


def _framed(data: bytes) -> bytes:
    return len(data).to_bytes(_LENGTH_BYTES) + data


def _frames(data: bytes) -> Iterator[Any]:
    end = 0
    while end < len(data):
        start = end + _LENGTH_BYTES
        end = start + int.from_bytes(data[end:start])
        yield unpack(data[start:end])


def _pack_dialect(dialect: Dialect) -> list[Any]:
    return [f"{type(dialect).__module__}:{type(dialect).__name__}", *structs.astuple(dialect)]


_dialect_class: Callable[[str], type[Dialect]] = cache(resolve_name)


def pack_batch(batch: Batch) -> bytes:
    """Serialise a batch with a length prefix, so that several can be concatenated in one block."""
    envelopes: list[Any] = []
    numbers: dict[int, int] = {}

    def number(envelope: Envelope) -> int:
        if id(envelope) not in numbers:
            parent = number(envelope.parent) if envelope.parent else None
            frame = envelope.frame and list(structs.astuple(envelope.frame))
            location = list(structs.astuple(envelope.location))
            numbers[id(envelope)] = len(envelopes)
            dialect = envelope.dialect and _pack_dialect(envelope.dialect)
            own = [list(envelope.constants), envelope.header, dialect, frame, envelope.grounded, envelope.row_overrides]
            envelopes.append([envelope.kind, location, envelope.sections, parent, *own])
        return numbers[id(envelope)]

    spans = list(map(number, batch.envelopes))
    return _framed(pack([envelopes, spans, batch.marks, batch.ends, _encode_columns(batch.columns)]))


def unpack_batches(data: bytes) -> Iterator[Batch]:
    return starmap(_batch, _frames(data))


def _batch(packed_envelopes: list[Any], spans: list[int], marks: list[int], ends: list[int], columns: Any) -> Batch:
    envelopes: list[Envelope] = []
    for kind, location, sections, parent, constants, header, dialect, frame, *rest in packed_envelopes:
        above = None if parent is None else envelopes[parent]
        dialect = dialect and _dialect_class(dialect[0])(*dialect[1:])
        own = constants, header, dialect, 0, frame and Frame(*frame)
        envelopes.append(Envelope(kind, Location(*location), sections, above, *own, *rest))
    return Batch([envelopes[span] for span in spans], marks, ends, _decode_columns(columns))
