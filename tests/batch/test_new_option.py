"""A copy of the package declares two more options, and nothing else about it changes."""

import shutil
import subprocess
import sys
from pathlib import Path

import satplan
from tests.batch.problems import rows, write

NEW = {
    "    objective: Annotated[": 'patience: Annotated[int | None, Option("", "N")] = None',
    "    unique: Annotated[": 'thorough: Annotated[bool, Option("")] = False',
}


def test_a_new_option_is_a_column_and_part_of_the_question_and_the_key(folder):
    shutil.copytree(Path(satplan.__file__).parent, "satplan")
    source = Path("satplan/options.py").read_text()
    for place, declaration in NEW.items():
        source = source.replace(place, f"    {declaration}\n{place}")
    write("satplan/options.py", source)
    lines = [f"towers/t1.toml,{cells}" for cells in (",", "4.0,", ",yes")]
    write("m.csv", "\n".join(["problem,Patience,thorough", *lines]))
    command = [sys.executable, "-m", "satplan", "batch", "m.csv", "-o", "out.jsonl", "-j", "1"]
    subprocess.run(command, check=True)
    assert [row["query"]["patience"] for row in rows()] == [None, 4, None]
    assert [row.get("question") for row in rows()] == [None, "--patience 4", None]
    assert not any("labels" in row for row in rows())
    again = subprocess.run([*command, "--thorough"], check=True, capture_output=True, text=True)
    assert "had written 1 of the rows" in again.stdout
