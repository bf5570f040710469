"""Unique IDs that are never issued twice, made in this process or taken from servers.

orders = nivid.open("nivid.toml").generator("orders")
orders.next_int()
"""

from ._errors import NividError
from ._generator import Generator, IdRange
from ._health import Health
from ._native import VERSION as __version__
from ._nivid import Nivid, from_properties, from_text, from_values, open
from ._public_ids import PublicIds
from ._reading import Decoded
from ._shards import Destination, ShardPlan

__all__ = [
    "Decoded",
    "Destination",
    "Generator",
    "Health",
    "IdRange",
    "Nivid",
    "NividError",
    "PublicIds",
    "ShardPlan",
    "__version__",
    "from_properties",
    "from_text",
    "from_values",
    "open",
]
