"""`satplan compile`."""

import satplan
from satplan.cli.outcome import Exit, show


def compile() -> Exit:
    """Compile the kernels now, so that no run has to wait."""
    from satplan import goap

    show(["Compiling the kernels. This takes about a minute, once."])
    satplan.warm_up()
    goap.warm_up()
    show(["Done."])
    return Exit.YES
