"""The commands that help with getting started: `compile`, `schema` and `examples`."""

import json
import re
from pathlib import Path
from textwrap import fill
from typing import Annotated

import typer

import satplan
from satplan.cli.console import Exit, show
from satplan.errors import InputError, did_you_mean
from satplan.results.words import plural
from satplan.runtime.files import make_folder, read_text, write_atomically


def compile() -> Exit:
    """Compile any search code that is not compiled yet."""
    show(["Compiling the kernels that are missing. All of them would take about half a minute."])
    satplan.warm_up()
    show(["Done."])
    return Exit.YES


def schema(
    name: Annotated[
        str, typer.Argument(help="blocks or goap for a model file, or a command's name.")
    ],
) -> Exit:
    """Print the JSON Schema of a model file or of a result."""
    from satplan.render.schema import json_schema, shapes

    if name not in (known := shapes()):
        raise InputError(f"'{name}' is not one of {', '.join(known)}{did_you_mean(name, known)}")
    typer.echo(json.dumps(json_schema(name), indent=2))
    return Exit.YES


def examples(
    folder: Annotated[Path | None, typer.Argument(help="Where the copies go.")] = None,
) -> Exit:
    """List the example problems, or copy them into FOLDER.

    No file is overwritten, so your edits to an earlier copy are safe.
    """
    package = Path(satplan.__file__).parent
    shipped = package / "examples"  # a wheel has them here, and a checkout in encodings/
    root = shipped if shipped.is_dir() else package.parent / "encodings"
    files = {path.relative_to(root): path for path in sorted(root.rglob("*.*")) if path.is_file()}
    show(_listing(files) if folder is None else _copy(files, folder))
    return Exit.YES


def _listing(files: dict[Path, Path]) -> list[str]:
    lines = ["Copy these examples into a folder with: satplan examples FOLDER"]
    for name, path in files.items():
        if asked := re.search(r"Question:(.*?)Answer:", read_text(path), re.DOTALL):
            question = " ".join(re.sub(r"(?m)^[#;]+", "", asked[1]).split())
            lines += ["", str(name), *(f"  {line}" for line in fill(question, 96).split("\n"))]
    return lines


def _copy(files: dict[Path, Path], folder: Path) -> list[str]:
    kept = []
    for name, source in files.items():
        target = folder / name
        make_folder(target.parent)
        if target.exists():
            kept.append(target)
        else:
            with write_atomically(target) as file:
                file.write(source.read_bytes())
    return [
        f"Copied {plural(len(files) - len(kept), 'file')} to {folder}.",
        *([f"Left {plural(len(kept), 'file')} that it already had."] if kept else []),
        f"Try: satplan solve {folder / 'blocks-world.toml'} --exactly 5",
    ]
