"""Counting the fluents that every plan has yet to make true (Richter and Westphal 2010).

They are found by propagating labels through the relaxation (Zhu and Givan 2003). Every relaxed plan
needs each of them, so only what one such plan needs gets a bit in the labels. They only guide, so
it does no harm to stop early and take some others for landmarks.
"""

from typing import NamedTuple

import numpy as np

from satplan import tuning
from satplan.analysis.relaxation import Relaxation
from satplan.rows import Ints, Rows
from satplan.runtime.bits import has_bit, pack, unpack, words_for
from satplan.runtime.native import Kernel, bit, copy, fill, jitable, lowest_bit
from satplan.search.heuristics.factoring import RelaxedNetwork
from satplan.search.heuristics.ff import RelaxedPlanner


class LandmarkGraph(NamedTuple):
    """Sets of fluents are packed like states."""

    at_start: Ints = np.zeros(0, np.int64)
    before: Rows = Rows.of([])
    """By landmark: the fluents that all its first achievers need."""
    needed: Ints = np.zeros(0, np.int64)


def find_landmarks(planner: RelaxedPlanner, made_by: Rows, num_fluents: int) -> LandmarkGraph:
    """The planner has just found a relaxed plan for the start."""
    network, distance = planner.network, planner.distance
    is_needed = planner.is_marked[: 2 * num_fluents : 2] & (distance[: 2 * num_fluents : 2] > 0)
    atoms = 2 * np.flatnonzero(is_needed)[: tuning.LANDMARK_CANDIDATES]
    width, places = max(1, words_for(len(atoms))), np.arange(len(atoms))
    own = np.zeros((len(distance), width), np.int64)
    own[atoms, places >> 6] = np.int64(1) << (places & 63)
    labels = np.where((distance == 0)[:, None], own, -1).ravel()
    nearest_first = np.maximum.reduceat(distance[network.needs.items], network.needs.starts[:-1])
    call = _sweep.bind(network, nearest_first.argsort(), own.ravel(), labels, own[0].copy())
    call.sized(4 * width * len(network.needs.items))
    any(not call.run() for _ in range(tuning.LANDMARK_SWEEPS))

    relaxation = planner.relaxation
    places = places[unpack(labels[relaxation.goal * width :][:width], len(atoms))]
    sizes = np.zeros(num_fluents, np.int32)
    shared = np.empty((len(places) + 1) * relaxation.needs.sizes.max(), np.int32)
    call = _share.bind(relaxation, made_by, atoms, places, labels, width, sizes, shared)
    before = Rows.sized(sizes, shared[: call.sized(len(made_by.items)).run()])
    before = before.where((before.items & 1 == 0) & (before.items < 2 * num_fluents))
    found = pack(np.bincount(atoms[places] >> 1, minlength=max(1, num_fluents)) > 0)
    return LandmarkGraph(found, before.with_items(before.items >> 1), found.copy())


@Kernel
def _sweep(network: RelaxedNetwork, operators: Ints, own: Ints, labels: Ints, label: Ints) -> int:
    """An atom's label has what holds by the time that it does. Says whether any label shrank."""
    width, lost = len(label), 0
    for operator in operators:
        fill(label, 0)
        for atom in network.needs.row(operator):
            for word in range(width):
                label[word] |= labels[atom * width + word]
        for atom in network.makes.row(operator):
            for word in range(width):
                at = atom * width + word
                lost |= labels[at] & ~(label[word] | own[at])
                labels[at] &= label[word] | own[at]
    return int(lost != 0)


@Kernel
def _share(
    relaxation: Relaxation,
    made_by: Rows,
    atoms: Ints,
    places: Ints,
    labels: Ints,
    width: int,
    sizes: Ints,
    shared: Ints,
) -> int:
    """List what the first achievers of each landmark all need. Returns the total length."""
    start = 0
    for place in places:
        size = -1
        for operator in made_by.row(atoms[place]):
            needs, is_later, kept = relaxation.needs.row(operator), 0, 0
            for need in needs:
                is_later |= has_bit(labels[need * width :], place)
            if is_later or not size:
                continue
            if size < 0:
                copy(needs, shared[start:])
                size = len(needs)
            for atom in shared[start : start + size]:
                shared[start + kept] = atom
                for need in needs:
                    kept += need == atom
            size = kept
        sizes[atoms[place] >> 1] = max(0, size)
        start += max(0, size)
    return start


@jitable
def note_needed(landmarks: LandmarkGraph, pending: Ints) -> None:
    """Set `needed` to the landmarks that a path has not reached, and what must hold before them."""
    needed = landmarks.needed
    copy(pending, needed)
    for word in range(len(pending)):
        unvisited = pending[word]
        while unvisited:
            fluent = 64 * word + lowest_bit(unvisited)
            unvisited ^= bit(fluent)
            for other in landmarks.before.row(fluent):
                needed[other >> 6] |= bit(other)
