"""A typed client for Tarn.

from tarn_client import Client

with Client() as tarn:
    for result in tarn.search("column:email"):
        print(result.asset.full_name)
"""

from . import errors, names, v1
from .client import Client
from .errors import TarnError
from .iterators import Pager, Stream
from .sql import Rows, TruncatedWarning

__all__ = [
    "Client",
    "Pager",
    "Rows",
    "Stream",
    "TarnError",
    "TruncatedWarning",
    "errors",
    "names",
    "v1",
]
