"""Search on the action schemas of a model, which are never ground.

`program` compiles conditions and effects to the instructions of `machine`, which joins them with
the one state that `database` holds. `width` is the search, and `relaxation` its heuristic.
"""
