"""A level typed as rows of characters: its cells, what stands on them, and its drawing."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from itertools import cycle
from textwrap import dedent
from typing import Any

from satplan.errors import did_you_mean
from satplan.frontends.goap import MAX_ENUM_VALUES, Keys, ModelError, Written
from satplan.frontends.goap.vocabulary import Vocabulary
from satplan.model.schemas import Boolean
from satplan.model.terms import Lookup, object_named
from satplan.results.words import plural

_Place = tuple[int, int]
"""A row and a column, counted from 1."""

_DEFAULTS: dict[str, Any] = {
    "rows": [],
    "goal": None,
    "legend": {},
    "walls": "#",
    "pieces": False,
    "directions": {"up": [-1, 0], "down": [1, 0], "left": [0, -1], "right": [0, 1]},
}
_DEFINITIONS = {
    "step(c, d)": "step(c, d, 1)",
    "step(c, d, n)": "cell_at[row[c] + n * offset[d][0], column[c] + n * offset[d][1]]",
    "distance(a, b)": "abs(row[a] - row[b]) + abs(column[a] - column[b])",
}
_FOR_PIECES = {
    "occupies(p, c)": "at[p] in anchors[p, c]",
    "empty(c)": "c in cell and not any(occupies(p, c) for p in piece)",
    "fits(p, c)": "c in covers[p]"
    " and not any(occupies(q, x) for x in covers[p, c] for q in piece if q != p)",
}
_FOR_GROUPS = {
    "occupies(p, c)": "any(at[p, x] for x in anchors[p, c])",
    "empty(c)": _FOR_PIECES["empty(c)"],
    "fits(p, old, new)": "new in covers[p]"
    " and all(empty(x) for x in covers[p, new] if x not in covers[p, old])",
}
_FLOOR, _ANYTHING = ". ", "?"
_ALIKE = 0.75
"""As much as `boxes` is like `box`."""


class Board:
    def __init__(self, written: Written) -> None:
        for key in written.keys() - _DEFAULTS.keys():
            cause = f"unknown key '{key}'{did_you_mean(str(key), _DEFAULTS)}"
            raise ModelError.at(("board",), cause, str(key))
        entry: dict[str, Any] = {**_DEFAULTS, **written}
        self._written = entry
        for key, wanted, noun in (
            ("walls", str, "characters in quotes"),
            ("pieces", bool | list | tuple, 'true, or groups of alike pieces such as ["AB", "C"]'),
            ("legend", Mapping, 'a table such as { "@" = "player" }'),
            ("directions", Mapping, "a table such as { up = [-1, 0] }"),
        ):
            if not isinstance(entry[key], wanted):
                raise ModelError.at(("board", key), f"expected {noun}")
        self._legend = {
            char: {marks: int(char)}
            if isinstance(marks, str) and re.fullmatch("[0-9]{2,}", str(chars))
            else _marks(("board", "legend", chars), marks)
            for chars, marks in entry["legend"].items()
            for char in str(chars)
        }
        groups = [] if isinstance(entry["pieces"], bool) else [*map(str, entry["pieces"])]
        self._groups = {object_named(char): group for group in groups for char in group}
        """By each piece that is in one. A group is named by its first piece."""
        self.rows = _rows("rows", entry["rows"])
        self._chars = self._read("rows", self.rows)
        if not self._chars:
            raise ModelError.at(("board", "rows"), "a board needs a cell")
        self._cells = {place: "r{}c{}".format(*place) for place in self._chars}
        self._shapes = self._shapes_in(self._chars)
        self._covers = Lookup()
        for piece, shape in self._shapes.items():
            placings = Lookup(self._placings(shape))
            if self._covers.setdefault(self._group_of(piece), placings) != placings:
                cause = f"the pieces of '{self._groups[piece]}' differ in shape"
                raise ModelError.at(("board", "pieces"), cause)
        self._kinds: Mapping[str, object] = {}

    def declare_cells(self, words: Vocabulary) -> None:
        """The names that come with a board, which variables may be indexed by."""
        cells, offsets = self._cells, self._written["directions"]
        for name, offset in offsets.items():
            if not isinstance(offset, list | tuple) or [*map(type, offset)] != [int, int]:
                raise ModelError.at(("board", "directions", name), "expected [rows, columns]")
        words.add_set(("board", "cell"), [*cells.values()])
        words.constants["direction"] = directions = words.objects(
            ("board", "directions"), [*offsets]
        )
        cell_at = Lookup((row, Lookup()) for row, _ in cells)
        for (row, column), cell in cells.items():
            cell_at[row][column] = cell
        words.constants |= {
            "cell_at": cell_at,
            "row": Lookup((cell, row) for (row, _), cell in cells.items()),
            "column": Lookup((cell, column) for (_, column), cell in cells.items()),
            "offset": Lookup(zip(directions, map(tuple, offsets.values()), strict=True)),
            "neighbours": Lookup((cell, self._near(place)) for place, cell in cells.items()),
        }
        for key, text in _DEFINITIONS.items():
            words.add_definition(("board", key), text)
        if self._shapes:
            self._declare_pieces(words)

    def _declare_pieces(self, words: Vocabulary) -> None:
        words.add_set(("board", "piece"), [*self._covers])
        words.constants |= {"covers": self._covers, "anchors": (anchors := Lookup())}
        for piece, placings in self._covers.items():
            anchors[piece] = Lookup.fromkeys(self._cells.values(), ())
            for anchor, cells in placings.items():
                anchors[piece] |= {cell: (*anchors[piece][cell], anchor) for cell in cells}
        for axis, name in enumerate(("height", "width")):
            sizes = {p: len({at[axis] for at in shape}) for p, shape in self._shapes.items()}
            words.constants[name] = Lookup((self._group_of(p), n) for p, n in sizes.items())
        for key, text in (_FOR_GROUPS if self._groups else _FOR_PIECES).items():
            words.add_definition(("board", key), text)
        key, kind = ("at[piece, cell]", "bool") if self._groups else ("at[piece]", "cell")
        words.add_variable(("board", key), kind, str)

    def declare_marks(self, words: Vocabulary) -> None:
        """Once the variables are known: the legend's other names are tables."""
        self._kinds, tables = words.kinds, dict[str, dict[str, Any]]()
        for char, marks in self._legend.items():
            for name, value in marks.items():
                if self._variable(name, next(iter(self._cells.values()))):
                    continue
                if name in words.families or not name.isidentifier():
                    cause = f"'{name}' is no variable that holds a cell, nor one for each cell"
                    raise ModelError.at(("board", "legend"), cause, name)
                marked = (self._cells[place] for place, own in self._chars.items() if own == char)
                tables.setdefault(name, {}).update(dict.fromkeys(marked, value))
        for name, table in tables.items():
            words.add_table(("board", "legend", name), table)
            if all(value is True for value in table.values()):  # so it also serves as a set
                words.constants[name].missing = False

    def check_spelling(self, words: Vocabulary) -> None:
        """A table that nothing reads is there for the drawing, or is a slip for another name."""
        names = [name for marks in self._legend.values() for name in marks]
        variables = [*words.families, *filter(str.isidentifier, words.kinds)]
        meant = [*words.read.intersection(names), *variables]
        for name in names:
            if name not in meant and (near := get_close_matches(name, meant, 1, _ALIKE)):
                cause = f"no rule reads '{name}'; did you mean '{near[0]}'?"
                raise ModelError.at(("board", "legend"), cause, name)

    def start(self) -> dict[str, object]:
        return self._values("rows", self._chars)

    def goal(self) -> dict[str, object]:
        """A piece or a variable that is not drawn may be anywhere, and `?` may hold anything."""
        if self._written["goal"] is None:
            return {}
        rows = _rows("goal", self._written["goal"])
        if len(rows) != len(self.rows):
            cause = f"expected {plural(len(self.rows), 'row')}, not {len(rows)}"
            hint = "; in TOML, a goal that is an expression must come before any [table]"
            raise ModelError.at(("board", "goal"), cause + hint * (len(rows) == 1))
        chars = self._read("goal", rows)
        if chars.keys() != self._chars.keys():
            raise ModelError.at(("board", "goal"), "its cells must be those of 'rows'")
        known = {p: char for p, char in chars.items() if char != _ANYTHING or char in self._legend}
        return self._values("goal", known)

    def draw(self, values: Mapping[str, object]) -> list[str]:
        """A cell shows its piece, or who stands there, or else the most that is true of it."""
        floors = Counter(filter(self._is_floor, [*self._chars.values(), *_FLOOR]))
        floor, rows = max(floors, key=floors.__getitem__, default=" "), [*map(list, self.rows)]
        covered: dict[str, str] = {}
        for piece, placings in self._covers.items():
            at = values.get(f"at[{piece}]")
            anchors = (c for c in placings if c == at or values.get(f"at[{piece}, {c}]"))
            for anchor, char in zip(anchors, cycle(self._groups.get(piece, str(piece)))):
                covered |= dict.fromkeys(placings[anchor], char)
        for (row, column), cell in self._cells.items():
            written = self._chars[row, column]
            fixed, best = self._facts(written, cell)[1], (False, 0, 0, True)
            shown = written if self._is_floor(written) else floor
            for char in self._legend:
                facts, marks = self._facts(char, cell)
                holds = marks.items() <= fixed.items() and facts.items() <= values.items()
                rank = cell in facts.values(), len(facts), len(marks), char == written
                if holds and rank > best:
                    shown, best = char, rank
            rows[row - 1][column - 1] = covered.get(cell, shown)
        return ["".join(row) for row in rows]

    def starting_from(self, values: Mapping[str, object]) -> tuple[list[str], dict[str, object]]:
        """Rows for the same level in another state, and the values that they give. They are the
        old rows if the legend cannot show that state without hiding part of the level."""
        rows = self.draw(values)
        chars = self._read("rows", rows)
        is_whole = chars.keys() == self._chars.keys() and self._shapes_in(chars) == self._shapes
        is_same = is_whole and all(
            self._facts(chars[place], cell)[1] == self._facts(self._chars[place], cell)[1]
            for place, cell in self._cells.items()
        )
        return (rows, self._values("rows", chars)) if is_same else (self.rows, self.start())

    def _read(self, key: str, rows: list[str]) -> dict[_Place, str]:
        chars = {}
        for row, line in enumerate(rows, 1):
            for column, char in enumerate(line, 1):
                if char in self._legend or char not in self._written["walls"]:
                    is_known = char in self._legend or char in _FLOOR + _ANYTHING * (key == "goal")
                    if not (is_known or self._is_piece(char)):
                        cause = f"the legend lacks {char!r}, in row {row} and column {column}"
                        raise ModelError.at(("board", key), cause, line.strip())
                    chars[row, column] = char
                    if len(chars) > MAX_ENUM_VALUES:
                        cause = f"a board has at most {MAX_ENUM_VALUES:,} cells"
                        raise ModelError.at(("board", key), cause)
        return chars

    def _is_piece(self, char: str) -> bool:
        is_free = self._written["pieces"] is True and char.isalnum() and char not in self._legend
        return is_free or object_named(char) in self._groups

    def _group_of(self, piece: Any) -> Any:
        return object_named(self._groups[piece][0]) if self._groups else piece

    def _is_floor(self, char: str) -> bool:
        is_blank = char in _FLOOR and char not in self._written["walls"]
        return not self._legend[char] if char in self._legend else is_blank

    def _pieces(self, chars: dict[_Place, str]) -> dict[Any, list[_Place]]:
        letters = sorted(filter(self._is_piece, set(chars.values())))
        return {object_named(c): [p for p, own in chars.items() if own == c] for c in letters}

    def _shapes_in(self, chars: dict[_Place, str]) -> dict[Any, list[_Place]]:
        return {piece: _shape(places) for piece, places in self._pieces(chars).items()}

    def _placings(self, shape: list[_Place]) -> Iterator[tuple[str, tuple[str, ...]]]:
        for (row, column), cell in self._cells.items():
            places = [(row + down, column + right) for down, right in shape]
            if all(place in self._cells for place in places):
                yield cell, tuple(map(self._cells.__getitem__, places))

    def _near(self, place: _Place) -> tuple[str, ...]:
        places = ((place[0] + r, place[1] + c) for r, c in self._written["directions"].values())
        return tuple(self._cells[each] for each in places if each in self._cells)

    def _variable(self, name: str, cell: str) -> str | None:
        return next((each for each in (name, f"{name}[{cell}]") if each in self._kinds), None)

    def _facts(self, char: str, cell: str) -> tuple[dict[str, object], dict[str, object]]:
        """What a character says of variables there, and what it says of tables."""
        facts, marks = dict[str, object](), dict[str, object]()
        for name, value in self._legend.get(char, {}).items():
            if (variable := self._variable(name, cell)) is None:
                marks[name] = value
            elif value is True and not isinstance(self._kinds[variable], Boolean):
                facts[variable] = cell if variable == name else object_named(char)
            else:
                facts[variable] = value
        return facts, marks

    def _values(self, key: str, chars: dict[_Place, str]) -> dict[str, object]:
        named = {name: None for marks in self._legend.values() for name in marks}
        flags = (f"{name}[{self._cells[place]}]" for name in named for place in chars)
        values: dict[str, object] = {f: False for f in flags if type(self._kinds.get(f)) is Boolean}
        for place, char in chars.items():
            for name, value in self._facts(char, self._cells[place])[0].items():
                if values.get(name, False) is not False:
                    raise ModelError.at(("board", key), f"'{name}' is on two cells")
                values[name] = value
        for piece, places in self._pieces(chars).items():
            if self._shapes.get(piece) != _shape(places):
                raise ModelError.at(("board", key), f"'rows' has no piece {piece} of this shape")
            group, cell = self._group_of(piece), self._cells[places[0]]
            values |= {f"at[{group}, {cell}]": True} if self._groups else {f"at[{piece}]": cell}
        return values


def _rows(key: str, written: object) -> list[str]:
    if isinstance(written, str):
        return dedent(written).strip("\r\n").splitlines()  # a space that ends a row is a cell
    if not isinstance(written, list | tuple) or not all(isinstance(r, str) for r in written):
        raise ModelError.at(("board", key), "expected text with a line for each row")
    return list(written)


def _marks(keys: Keys, written: Any) -> dict[str, Any]:
    """A name on its own has the value True."""
    marks = [written] if isinstance(written, str) else written
    if not isinstance(marks, list | tuple | Mapping) or not all(isinstance(m, str) for m in marks):
        raise ModelError.at(keys, "expected a name, a list of names, or such as { toll = 3 }")
    return dict(marks) if isinstance(marks, Mapping) else dict.fromkeys(filter(None, marks), True)


def _shape(places: list[_Place]) -> list[_Place]:
    """From the piece's first cell, in reading order."""
    return [(row - places[0][0], column - places[0][1]) for row, column in places]
