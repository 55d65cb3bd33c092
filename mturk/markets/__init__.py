"""The markets where workers are hired. To add one, implement `Market` and list it here."""

from mturk.markets.base import Market
from mturk.markets.mturk import MTurk
from mturk.markets.prolific import Prolific

MARKETS: dict[str, type[Market]] = {market.name: market for market in (MTurk, Prolific)}
