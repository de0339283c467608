"""Which actions may share a step (Rintanen, Heljanko and Niemelä 2006).

Exists-step fixes an order of the actions, and none may undo what a later one relies on.
Forall-step asks the same of every order, which makes it `satplan.task.interference`.
"""

import numpy as np

from satplan.encoding.graphs import finishing_order
from satplan.rows import Bools, Ints, Rows
from satplan.solvers.formula import Formula
from satplan.task import Task
from satplan.task.features import CLASSICAL, NUMERIC, supports
from satplan.task.interference import relied_on, written


def num_interfering(task: Task) -> int:
    """How many literals `relied_on` and `written` may name."""
    variables = len(task.numbers.variables)
    return 2 * (task.num_facts + variables if variables else task.num_fluents)


@supports(CLASSICAL | NUMERIC)
def disabling_order(task: Task) -> Ints:
    """The actions, with those that rely on a literal before those that undo it where possible."""
    needs, effects = relied_on(task), written(task)
    # Two actions that both use up a literal clash in either order, so they get no edge.
    keeps = needs.where(~_uses_up(needs, effects))
    undoes = effects.with_items((effects.items ^ 1) + task.num_actions)
    order = finishing_order(Rows.stacked(undoes, keeps.transposed(num_interfering(task))))
    return order[order < task.num_actions]


@supports(CLASSICAL | NUMERIC)
def exclusive_groups(task: Task, spent: Rows | None = None) -> Rows:
    """A partition of the actions into rows of which no two share a parallel step.

    `spent` may give the first actions further tokens, each of which a step can spend once.
    """
    needs = task.preconditions
    used_up = needs.where(_uses_up(needs, task.effects))
    if spent is not None:
        padded = Rows.stacked(spent, Rows.of([[]] * (task.num_actions - spent.height)))
        used_up = used_up.beside(padded.with_items(padded.items + 2 * task.num_facts))
    labels, group = np.unique(_most_contested(used_up), return_inverse=True)
    return Rows.grouped(group, np.arange(task.num_actions), len(labels))


def _most_contested(tokens: Rows) -> Ints:
    """Of each row, the item that is in most rows. An empty row gets one of its own."""
    rivals = np.bincount(tokens.items)
    ranking = np.argsort(rivals[tokens.items].astype(np.int64) << 32 | tokens.items)
    best = len(rivals) + np.arange(tokens.height)
    best[tokens.owners[ranking]] = tokens.items[ranking]  # of repeated indices, the last is kept
    return best


def _uses_up(needs: Rows, effects: Rows) -> Bools:
    return needs.within(effects.with_items(effects.items ^ 1))


@supports(CLASSICAL | NUMERIC)
def forbid_interference(
    formula: Formula, task: Task, actions: Ints, order: Ints, in_any_order: bool
) -> None:
    needs, effects = relied_on(task), written(task)
    if len(task.conditional.actions):  # otherwise opposite effects already contradict each other
        is_sure = np.arange(num_interfering(task) // 2) < task.num_fluents
        is_sure[task.conditional.literals >> 1] = False
        needs = needs.beside(effects.where(~is_sure[effects.items >> 1])).distinct()
    uses_up, is_used_up = _uses_up(needs, effects), _uses_up(effects, needs)
    rivals = _maximal(needs.where(uses_up), num_interfering(task))
    formula.add_at_most_one(rivals.with_items(actions[rivals.items]))
    # That leaves the pairs in which one action only needs a literal, or only undoes it.
    for readers, writers in (
        (needs.where(~uses_up), effects),
        (needs.where(uses_up), effects.where(~is_used_up)),
    ):
        _add_chains(formula, readers.take(order), writers.take(order), actions[order], in_any_order)


def _maximal(tokens: Rows, num_tokens: int) -> Rows:
    """For each token its holders, unless they all have the same more contested one."""
    holders = tokens.transposed(num_tokens)
    holders = holders.take(own := np.flatnonzero(holders.sizes > 1))
    best = _most_contested(tokens)[holders.items]
    first = best[holders.starts[:-1]]
    is_mixed = holders.count_where(best != first[holders.owners]) > 0
    return holders.take(np.flatnonzero(is_mixed | (first == own)))


def _add_chains(
    formula: Formula, needs: Rows, effects: Rows, actions: Ints, in_any_order: bool
) -> None:
    """For each literal, a chain of links that say "undone by now", one for each run of undoers."""
    literal = np.concatenate([needs.items, effects.items ^ 1]).astype(np.int64)
    moment = np.concatenate([2 * needs.owners, 2 * effects.owners + 1])
    if in_any_order:  # as if all undoers came first
        moment[: len(needs.items)] += 2 * len(actions)
        actions = np.tile(actions, 2)
    events = np.sort(literal << 32 | moment)
    if not len(events):
        return
    literal, action, undoes = events >> 32, actions[(events & 0xFFFFFFFF) >> 1], events & 1 == 1

    # Split the events of each literal into segments: some undoers, then some that rely on it.
    opens = np.append(True, (literal[1:] != literal[:-1]) | (undoes[1:] & ~undoes[:-1]))
    segment = np.cumsum(opens) - 1
    firsts = np.flatnonzero(opens)
    linked = undoes[firsts] & ~undoes[np.append(firsts[1:], len(events)) - 1]
    links = np.zeros(len(firsts), np.int32)
    links[linked] = formula.new_vars(linked.sum())

    inside = linked[segment]
    formula.add_columns(-action[inside], np.where(undoes, links[segment], -links[segment])[inside])
    follows = linked[:-1] & linked[1:] & (literal[firsts[:-1]] == literal[firsts[1:]])
    formula.add_columns(-links[:-1][follows], links[1:][follows])
