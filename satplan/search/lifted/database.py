"""One state: the facts met so far, which of them are true, and indexes of the true ones.

Going to another state takes time only for the facts that differ, however large the states are.
"""

from typing import NamedTuple

from satplan.rows import Ints, Rows
from satplan.runtime.native import Kernel, fill, jitable
from satplan.search.lifted.store import HEADER, SIZE, Store, add, find, mix

TRUTH, PREDICATE, STAMP, FEATURE, COST, SUPPORT, OBJECTS = range(HEADER, HEADER + 7)
"""The record of a fact. Its objects are followed by a link for each index of its predicate."""
NEXT, PREVIOUS, BUCKET, FACT, LINK_SIZE = range(5)
"""A link. A bucket lists the true facts that agree in the places of an index."""


class Database(NamedTuple):
    store: Store
    arities: Ints
    indexes: Rows
    """For each predicate, pairs of an index's number and its places as bits. No index has the
    number of a predicate, and predicates may share an index without places."""
    signatures: Ints
    """For each object, a hash of its types, and of its true facts with itself left blank."""
    twins: Ints
    """For each object, the last one before it with an equal signature. Without one, `ALONE`, or
    `UNIQUE` if that holds in every state. Swapping twins changes neither state nor goal."""
    swappable: Ints
    """The objects that are not `UNIQUE`."""
    by_signature: Ints


ALONE, UNIQUE = -1, -2


@jitable
def key_for(number: int, operands: Ints, registers: Ints) -> int:
    """Of a predicate's fact or an index's bucket, whose objects are in these registers."""
    key = mix(0, number)
    for operand in operands:
        key = mix(key, registers[operand])
    return key


@jitable
def first_link(store: Store, key: int) -> int:
    bucket = find(store, key)
    return int(store.items[bucket + HEADER]) if bucket else 0


@jitable
def new_fact(database: Database, key: int, predicate: int, operands: Ints, registers: Ints) -> int:
    store, items = database.store, database.store.items
    indexes, arity = database.indexes.row(predicate), len(operands)
    fact = add(store, key, OBJECTS + arity + LINK_SIZE * (len(indexes) // 2))
    items[fact + PREDICATE] = predicate
    for place in range(arity):
        items[fact + OBJECTS + place] = registers[operands[place]]
    for i in range(len(indexes) // 2):
        key = mix(0, indexes[2 * i])
        for place in range(arity):
            if indexes[2 * i + 1] >> place & 1:
                key = mix(key, registers[operands[place]])
        link = fact + OBJECTS + arity + LINK_SIZE * i
        items[link + BUCKET] = (find(store, key) or add(store, key, HEADER + 1)) + HEADER
        items[link + FACT] = fact
    return fact


@jitable
def toggle(database: Database, fact: int) -> None:
    items = database.store.items
    predicate = items[fact + PREDICATE]
    arity = database.arities[predicate]
    items[fact + TRUTH] ^= 1
    for link in range(fact + OBJECTS + arity, fact + items[fact + SIZE], LINK_SIZE):
        if items[fact + TRUTH]:
            previous = items[link + BUCKET]
            following = items[previous + NEXT]
            items[link + NEXT], items[link + PREVIOUS] = following, previous
            items[previous + NEXT] = previous = link
        else:
            following, previous = items[link + NEXT], items[link + PREVIOUS]
            items[previous + NEXT] = following
        if following:
            items[following + PREVIOUS] = previous
    objects = items[fact + OBJECTS :][:arity]
    for place in range(arity):
        blank = objects[place]
        if database.twins[blank] != UNIQUE:
            key = mix(mix(0, predicate), place)
            for other in objects:
                key = mix(key, 0 if other == blank else other + 1)
            database.signatures[blank] ^= key


@jitable
def find_twins(database: Database) -> None:
    signatures, table = database.signatures, database.by_signature
    fill(table, ALONE)
    for item in database.swappable:
        slot = signatures[item] & (len(table) - 1)
        while table[slot] != ALONE and signatures[table[slot]] != signatures[item]:
            slot = (slot + 1) & (len(table) - 1)
        database.twins[item], table[slot] = table[slot], item


@Kernel
def insert(database: Database, atoms: Rows, identity: Ints, facts: Ints) -> int:
    """Each row is a truth value, a predicate and objects. `facts` receives their records."""
    for i in range(len(facts)):
        row = atoms.row(i)
        key = key_for(row[1], row[2:], identity)
        facts[i] = find(database.store, key) or new_fact(database, key, row[1], row[2:], identity)
        if row[0]:
            toggle(database, facts[i])
    return 0
