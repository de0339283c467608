"""Costs as whole millionths, so that any of them can change without rescaling the others."""

from decimal import Decimal
from functools import lru_cache
from numbers import Real

from satplan.errors import InputError
from satplan.options import parse_cost
from satplan.results import Cost

MAX_COST = 10**6
_SCALE = 10**6

WrittenCost = int | float | Decimal


def to_units(cost: WrittenCost, action: str) -> int:
    """A float is rounded to six decimal places. An exact number with more is refused."""
    if isinstance(cost, (int, float, Real)) and 0 <= cost <= MAX_COST:
        return round(float(cost) * _SCALE)
    try:
        numerator, denominator = parse_cost(cost).as_integer_ratio()
        if numerator <= MAX_COST * denominator and _SCALE % denominator == 0:
            return numerator * _SCALE // denominator
    except InputError:
        pass
    raise InputError(
        f"the cost of '{action}' must be a number from 0 to {MAX_COST:,} "
        f"with at most six decimal places, not {cost!r}"
    )


@lru_cache(maxsize=4096)
def from_units(units: int) -> Cost:
    whole, fraction = divmod(units, _SCALE)
    return Decimal(f"{whole}.{fraction:06d}".rstrip("0")) if fraction else whole
