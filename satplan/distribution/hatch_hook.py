"""Compiles the kernels while a wheel is built, so that the first run is as fast as any other."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_BUILT = "satplan/runtime/native/built"
_COMPILE = (
    "import pathlib, sys; sys.path.insert(0, sys.argv[1]); "
    "from satplan.commands.compile import compile_kernels; "
    "compile_kernels(pathlib.Path(sys.argv[2]))"
)


class KernelHook(BuildHookInterface):  # type: ignore[misc]
    """The kernels stay in the checkout too, for an editable install and for `python cli.py`."""

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._spare = TemporaryDirectory()
        folder = Path(self.root, _BUILT)
        if not os.access(folder if folder.exists() else folder.parent, os.W_OK):
            folder = Path(self._spare.name)
        self.app.display_waiting("Compiling satplan's kernels")
        if subprocess.call([sys.executable, "-c", _COMPILE, self.root, folder]):
            self.app.display_warning(
                "Not all of satplan's kernels could be compiled; the cause is above. The install "
                "goes on. A run compiles what it lacks, or `satplan compile` does so beforehand."
            )
        if version != "editable" and any(folder.glob("*.bin")):
            build_data["force_include"][str(folder)] = _BUILT
            build_data.update(pure_python=False, infer_tag=True)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._spare.cleanup()
