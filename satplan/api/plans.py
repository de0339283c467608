"""`satplan.plans`."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import Self, Unpack

from satplan.api.options import Source
from satplan.api.plan_sets import PlanSetOptions, parse_plan_set
from satplan.errors import InputError
from satplan.results.ranked_plan import ListingState, RankedPlan, Selection
from satplan.runtime.workers import Stream


class Listing(Iterator[RankedPlan]):
    """A lazy iterator over plans. Once it has ended, `state` says why.

    Closing it, leaving its `with` block or dropping it stops the search.
    """

    def __init__(self, stream: Stream, state: ListingState) -> None:
        self.state = state
        self._stream = stream
        self._ready: deque[RankedPlan] = deque()

    def __next__(self) -> RankedPlan:
        while not self._ready:
            if (message := next(self._stream, None)) is None:
                self.state = replace(self.state, message=self._stream.message)
                raise StopIteration
            batch, self.state = message
            self._ready += batch
        return self._ready.popleft()

    def close(self) -> None:
        self._ready.clear()
        self._stream.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def plans(
    *problem: Source,
    limit: int | None = None,
    optimal: bool = False,
    unordered: bool = False,
    must_end: bool = False,
    **options: Unpack[PlanSetOptions],
) -> Listing:
    """The distinct plans within the bounds, best first. There may be no end to them.

    `limit` is the most to list. `optimal` lists only the best. `unordered` lists one plan for
    each set of plans that have the same actions in different orders. `must_end` raises
    `InputError` if there is no limit and the plans turn out to be infinitely many.
    """
    query, settings, limits = parse_plan_set(options, PlanSetOptions, is_ranked=True)
    if limit is not None and (type(limit) is not int or limit < 1):
        raise InputError(f"limit must be a whole number from 1 up, not {limit!r}")
    arguments = (
        problem,
        query,
        settings,
        limit,
        optimal,
        Selection(unordered, must_end and not limit),
    )
    stream = Stream("satplan.answers.plans:list_sources", arguments, limits)
    return Listing(stream, ListingState(query=query))
