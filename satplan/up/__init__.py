"""satplan as an engine of the unified-planning library, which the `up` extra installs."""

from unified_planning.environment import Environment, get_environment

from satplan.up.engine import SatplanEngine

__all__ = ["SatplanEngine", "register"]


def register(environment: Environment | None = None) -> None:
    """Offer the engine under the name `satplan`. Importing this package does so globally."""
    factory = get_environment(environment).factory
    if "satplan" not in factory.engines:
        factory.add_engine("satplan", "satplan.up.engine", SatplanEngine.__name__)


register()
