"""The answer of `export` in words."""

from pathlib import Path


def describe(paths: tuple[Path, Path] | None) -> list[str]:
    if paths is None:
        return ["Nothing was written: a limit came first."]
    return [f"Wrote {paths[0]} and {paths[1]}."]
