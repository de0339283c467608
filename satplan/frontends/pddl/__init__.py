"""Classical PDDL: `syntax` parses it, and `reader` checks it and builds a `Model`."""
