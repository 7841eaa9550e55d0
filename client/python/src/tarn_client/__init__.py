"""A typed client for Tarn.

from tarn_client import Client

with Client() as tarn:
    for result in tarn.search("column:email"):
        print(result.asset.full_name)
"""

from . import errors, names, v1
from ._client import Client
from ._iterators import Pager, Stream
from ._sql import Rows, TruncatedWarning
from .errors import TarnError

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
