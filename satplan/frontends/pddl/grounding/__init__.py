"""From a `Definition` to a `Task`.

`reachability` has clingo find the facts that may ever hold. `instantiate` joins each schema with
those facts in numpy, so the actions, which far outnumber the facts, never pass through Python one
by one. `prune` then removes what cannot change, and `build` numbers what is left.
"""
