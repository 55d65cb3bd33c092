"""Stand-ins for the markets, on loopback, for rehearsals and tests. No money moves.

They are written from the services' documentation and share no rules with our clients, so that
a client's mistake shows up as a refusal.
"""

from mturk.local.mturk import LocalMTurk
from mturk.local.prolific import LocalProlific
from mturk.local.server import LocalMarket

LOCAL_MARKETS: dict[str, type[LocalMarket]] = {"mturk": LocalMTurk, "prolific": LocalProlific}
