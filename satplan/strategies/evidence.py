"""The work behind a lower bound, kept so that a certificate need not do it again."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from satplan.analysis.structure import Structure
from satplan.task.question import Question

_Work = TypeVar("_Work")


class Kept(NamedTuple):
    """Work on its way from another worker."""

    work: object


@dataclass(eq=False)
class Evidence:
    """From one run of the strategies, in the numbering of the task that they were given.

    A strategy calls `keep` before it posts the bound that rests on the work. In the first worker
    the object itself is kept, so it may go on growing. From another it is pickled at each call.
    """

    structure: Structure
    question: Question
    send: Callable[[Kept], None] | None = None
    _latest: dict[type, Any] = field(default_factory=dict)

    def keep(self, work: object) -> None:
        if self.send is None:
            self._latest[type(work)] = work
        else:
            self.send(Kept(work))

    def latest(self, kind: type[_Work]) -> _Work | None:
        return self._latest.get(kind)
