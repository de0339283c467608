"""Has PyInstaller take along the built kernels, and the package's other data."""

from PyInstaller.utils.hooks import collect_data_files

datas = collect_data_files("satplan")
