"""Amounts of money: exact decimals with two places, never floats."""

from decimal import ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")
ZERO = Decimal("0.00")


def to_cents(amount: Decimal, rounding: str = ROUND_HALF_UP) -> Decimal:
    return amount.quantize(CENT, rounding)


def from_minor_units(cents: float | Decimal) -> Decimal:
    """150 -> 1.50. A fraction of a cent is kept, for the caller to round."""
    return Decimal(str(cents)).scaleb(-2)


def show(amount: Decimal, currency: str) -> str:
    return f"{to_cents(amount):,} {currency}"
