"""Hooks for the tools that package satplan. Nothing here runs with the planner."""


def pyinstaller_hooks() -> list[str]:
    return list(__path__)
