"""The boards of a model file, as text."""

from collections.abc import Mapping

from satplan.render.text import WIDTH, printable


def draw_boards(boards: Mapping[str, list[str] | None]) -> list[str]:
    """Boards of one size under their captions: side by side, if they fit a screen."""
    drawn = [[caption, *draw_board(rows)] for caption, rows in boards.items() if rows]
    width = max((len(line) for lines in drawn for line in lines), default=0) + 4
    if width * len(drawn) > WIDTH:
        return [f"  {line}".rstrip() for lines in drawn for line in ["", *lines]][1:]
    return [
        f"  {''.join(f'{line:{width}}' for line in row)}".rstrip()
        for row in zip(*drawn, strict=True)
    ]


def draw_board(rows: list[str]) -> list[str]:
    """With the numbers by which cells are named. Of a column's, only the last digit fits."""
    columns = " ".join(str(column % 10) for column in range(1, max(map(len, rows)) + 1))
    width = len(f"r{len(rows)}")
    lines = [f"{f'r{at}':>{width}} {printable(' '.join(row))}" for at, row in enumerate(rows, 1)]
    return [f"{'c':>{width}} {columns}", *lines]
