"""Of the conditions that never hold, the few from which the others would follow.

The root of a goal is the condition that would bring about the most, the goal included, if it held.
That tells a forgotten fact from the many that are rightly false.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from satplan import tuning
from satplan.explanation import MAX_ROOTS, Cause, Link, Root
from satplan.model.expressions import Atom


class Lack(NamedTuple):
    """A condition that never holds."""

    text: str
    cause: Cause
    """If nothing lies behind it."""
    parts: Sequence[Atom] = ()
    """What an action would have to change."""


Way = tuple[str | None, list[Lack]]
"""An action, or None for a rule, with what it lacks."""
_Following = dict[str, tuple[str | None, str]]
"""The conditions that follow from one, each with its action and the last need that was met."""


class Abduction:
    def __init__(self, goals: list[Lack], ways_to: Callable[[Lack], list[Way]]) -> None:
        """`ways_to` may end the search by raising OverflowError."""
        self._goals, self._lacks = goals, {goal.text: goal for goal in goals}
        self._ways: dict[str, list[tuple[str | None, list[str]]]] = {}
        self._users = defaultdict[str, list[tuple[str, str | None, list[str]]]](list)
        self._granted: set[str] = set()
        """The roots so far, and what follows from them."""
        with suppress(OverflowError, RecursionError):
            for lack in (pending := [*goals]):
                if len(self._ways) < tuning.HINT_CONDITIONS:
                    pending += self._add(lack.text, ways_to(lack))

    def _add(self, text: str, ways: list[Way]) -> Iterator[Lack]:
        """Yields the conditions that are new."""
        self._ways[text] = []
        for action, lacking in ways:
            if (needs := [*{lack.text: None for lack in lacking}]) and text not in needs:
                self._ways[text].append((action, needs))
                for need in needs:
                    self._users[need].append((text, action, needs))
                new = {lack.text: lack for lack in lacking if lack.text not in self._lacks}
                self._lacks |= new
                yield from new.values()

    def roots(self) -> Iterator[Root]:
        for goal in self._goals:
            yield from self._trace(goal.text, [])

    def _trace(self, text: str, above: list[Link]) -> Iterator[Root]:
        if text in self._granted:
            return
        if any(link.condition == text for link in above):
            yield Root(text, Cause.CIRCLE, above)
            return
        sources = self._sources(text)
        source, following = next(iter(sources.items()))
        chain = [*above, *_path(text, source, following)]
        if source not in self._ways:
            yield Root(source, Cause.NEVER, chain)
        elif not self._ways[source]:  # the others are as good, such as a door from another room
            ends = [
                Root(each, self._lacks[each].cause, [*above, *_path(text, each, sources[each])])
                for each in sources
                if self._ways.get(each) == []
            ]
            yield from sorted(ends, key=lambda root: -len(root.chain))[: MAX_ROOTS // 2]
        elif source in following and self._lacks[source].cause is Cause.NEVER:
            yield Root(source, Cause.NEVER, chain)
        elif source in following:
            action, need = following[source]
            around = [Link(source, action), *_path(need, source, following)]
            yield Root(source, Cause.CIRCLE, [*chain, *around])
        else:  # several conditions are lacking at once
            upper = {link.condition for link in chain}
            action, needs = min(self._ways[source], key=lambda way: not upper.isdisjoint(way[1]))
            for need in needs:
                yield from self._trace(need, [*chain, Link(source, action)])
        self._granted |= {source, *self._following(source)}

    def _sources(self, text: str) -> dict[str, _Following]:
        """The conditions from which this one and the most others follow. Of those in one circle,
        the one that most actions need."""
        found: dict[str, _Following] = {}
        covered = set(self._granted)
        for each in (*reversed(self._ways), text):
            if each not in covered:
                covered |= {each, *(following := self._following(each))}
                if each == text or text in following:
                    found[each] = following
        most = max(len({each, *following}) for each, following in found.items())
        found = {each: f for each, f in reversed(found.items()) if len({each, *f}) == most}
        first = next(iter(found))
        if first in found[first]:
            needed = sorted(found[first], key=lambda each: -len(self._users[each]))
            for each in needed[: tuning.HINT_BEAM]:
                if first in (following := self._following(each)):
                    return {each: following}
        return found

    def _following(self, source: str) -> _Following:
        """It includes the source only if that is in a circle."""
        found: _Following = {}
        held = set(self._granted)
        for need in (pending := [source]):
            held.add(need)
            for text, action, needs in self._users[need]:
                if text not in found and text not in self._granted and held.issuperset(needs):
                    found[text] = action, need
                    pending.append(text)
        return found


def _path(text: str, source: str, following: _Following) -> list[Link]:
    links: list[Link] = []
    while text != source:
        action, need = following[text]
        links.append(Link(text, action))
        text = need
    return links
