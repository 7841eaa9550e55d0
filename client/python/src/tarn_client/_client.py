"""The client."""

from ._catalogs import Catalogs
from ._data import Data
from ._index import Index
from ._runs import Runs


class Client(Catalogs, Index, Runs, Data):
    """A handle on one server and one metalake, which threads may share.

    Its own methods cover the common things, and take the names that people type. `api` has
    every RPC.
    """
