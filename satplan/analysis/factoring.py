"""Fewer variables for a step, where actions are all combinations of a few independent choices.

A *part* is what an action needs of and does to one finite-domain variable. Actions that differ only
in their part on one variable merge into a *box* with a *choice* among those parts, and boxes merge
again on the next variable. Boxes share equal choices, so a product of sizes becomes their sum. This
is operator splitting (Kautz and Selman 1992), found in the ground task.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from satplan.rows import Bools, Ints, Rows
from satplan.task import Task
from satplan.task.features import CLASSICAL, supports


class Factoring(NamedTuple):
    """An action is a box together with one option of each of the box's choices."""

    task: Task
    """Its actions are the boxes, which bear the costs, and then the options."""
    choices: Rows
    """By box."""
    options: Rows
    """By choice, as actions of `task`."""
    members: Rows
    """By box, the original actions."""
    parts: Rows
    """By original action."""
    part_of: Ints
    """By action of `task`; -1 for a box."""

    @property
    def spent(self) -> Rows:
        """By box, its choices that have effects. No two boxes of a step may share one of these."""
        changes = self.options.count_where(self.task.effects.sizes[self.options.items] > 0)
        return self.choices.where(changes[self.choices.items] > 0)

    def weights(self, by_action: Ints) -> Ints:
        """For the actions of `task`. Original actions of equal cost must weigh the same."""
        by_box = by_action[self.members.items[self.members.starts[:-1]]]
        return np.append(by_box, np.zeros(len(self.options.items), np.int64))

    def actions(self, taken: Bools) -> list[int]:
        """The original actions of a step."""
        found = []
        for box in np.flatnonzero(taken[: self.members.height]).tolist():
            options, members = self.options.take(self.choices.row(box)).items, self.members.row(box)
            parts = self.parts.take(members)
            matches = parts.count_where(np.isin(parts.items, self.part_of[options[taken[options]]]))
            found.append(int(members[matches.argmax()]))
        return found


@supports(CLASSICAL)
def factor(task: Task, variables: Rows) -> Factoring:
    """`variables` partition the fluents."""
    wide = variables.take(np.argsort(-variables.sizes)[: (variables.sizes > 1).sum()])
    codes, owners, columns, literals = _split_into_parts(task, wide)
    labels = row_labels(codes)
    parts = Rows.sized(np.bincount(owners), labels)
    box_of, cells, choices = _merge(parts, columns, wide.height)
    boxes, box_of = np.unique(box_of, return_inverse=True)

    places = parts.with_items(np.arange(len(labels))).take(boxes)
    is_choice = cells[places.items] < 0
    used, numbers = np.unique(~cells[places.items][is_choice], return_inverse=True)
    options = choices.take(used)
    example = np.zeros(labels.max() + 1, np.int32)
    example[labels] = np.arange(len(labels))
    alone = Rows.sized(np.ones_like(options.items), example[options.items])
    pieces = Rows.stacked(places.where(~is_choice), alone)
    joined = codes.take(pieces.items)
    joined = Rows(joined.starts[pieces.starts], joined.items)
    joined = joined.where(joined.items < 2 * len(literals))
    is_effect, joined = joined.items & 1 == 1, joined.with_items(literals[joined.items >> 1])
    factored = replace(
        task,
        action_names=[""] * pieces.height,
        preconditions=joined.where(~is_effect),
        effects=joined.where(is_effect),
        costs=np.append(task.costs[boxes], np.zeros(alone.height, np.int64)),
        conditional=task.conditional._replace(
            actions=box_of[task.conditional.actions].astype(np.int32)
        ),
    )
    return Factoring(
        factored,
        places.where(is_choice).with_items(numbers),
        options.with_items(len(boxes) + np.arange(alone.height)),
        Rows.grouped(box_of, np.arange(task.num_actions), len(boxes)),
        parts,
        np.append(np.full(len(boxes), -1), options.items),
    )


def _split_into_parts(task: Task, wide: Rows) -> tuple[Rows, Ints, Ints, Ints]:
    """The codes, the action and the variable of each part, and the literal of each half code.

    An odd code is an effect. An action's last part has all other facts and, past the codes of
    literals, its cost. An action with conditional effects or derived facts merges with none.
    """
    facts = np.append(wide.items, np.delete(np.arange(task.num_facts), wide.items))
    literals = np.column_stack([2 * facts, 2 * facts + 1]).ravel()
    code_of, needs, effects = 2 * np.argsort(literals), task.preconditions, task.effects
    kinds = np.unique(task.costs, return_inverse=True)[1]
    is_apart = needs.count_where(needs.items >= 2 * task.num_fluents) > 0
    is_apart[task.conditional.actions] = True
    kinds[is_apart] = kinds.max() + 1 + np.arange(is_apart.sum())
    owners = np.concatenate([needs.owners, effects.owners, np.arange(task.num_actions)])
    codes = np.concatenate([code_of[needs.items], code_of[effects.items] + 1, kinds])
    codes[-len(kinds) :] += 2 * len(literals)
    keys = np.sort(owners.astype(np.int64) << 32 | codes)
    owners, codes = keys >> 32, keys & 0xFFFFFFFF
    columns = np.append(wide.owners, wide.height)[np.minimum(codes >> 2, len(wide.items))]
    firsts = np.flatnonzero(np.diff(owners, prepend=-1) | np.diff(columns, prepend=-1))
    parts = Rows.sized(np.diff(firsts, append=len(codes)), codes)
    return parts, owners[firsts], columns[firsts], literals


def _merge(parts: Rows, columns: Ints, num_variables: int) -> tuple[Ints, Ints, Rows]:
    """The action that stands for each action's box, its cells, and the parts of each choice.

    A cell is in the place of a part, and is that part or the complement of a choice.
    """
    owners, cells = parts.owners, parts.items.copy()
    box_of = np.arange(parts.height)
    by_column = Rows.grouped(columns, np.arange(len(columns)), num_variables + 1)
    choices, num_choices = [Rows.of([])], 0
    for variable in range(num_variables):
        places = by_column.row(variable)
        places = places[box_of[owners[places]] == owners[places]]
        own, boxes = cells[places], owners[places]
        cells[places] = 0
        rest = row_labels(Rows(parts.starts, cells).take(boxes))
        _, firsts, group = np.unique(rest, return_index=True, return_inverse=True)
        sets = Rows.grouped(group, own, len(firsts)).distinct()
        _, examples, number = np.unique(row_labels(sets), return_index=True, return_inverse=True)
        cells[places] = np.where(sets.sizes[group] > 1, ~(num_choices + number[group]), own)
        box_of[boxes] = boxes[firsts[group]]
        choices.append(sets.take(examples))
        num_choices += len(examples)
    while (box_of != box_of[box_of]).any():
        box_of = box_of[box_of]
    return box_of, cells, Rows.stacked(*choices)


def row_labels(rows: Rows) -> Ints:
    """A number for each row that just the equal rows share. Only empty rows get 0."""
    labels, longer, sizes = np.zeros(rows.height, np.int64), np.arange(rows.height), rows.sizes
    fresh = 1
    for position in range(sizes.max(initial=0)):
        longer = longer[sizes[longer] > position]
        pairs = (labels[longer] << 32) + rows.items[rows.starts[longer] + position]
        distinct, numbers = np.unique(pairs, return_inverse=True)
        labels[longer] = fresh + numbers
        fresh += len(distinct)
    return labels
