"""What the launcher needs from each server."""

from abc import ABC, abstractmethod
from pathlib import Path

from ..instance import Details, Instance


class Server(ABC):
    # Whether the server can start again on the folder of an earlier run.
    keepable = False

    @abstractmethod
    def install(self) -> Path:
        """Installs all that `start` needs, and returns the server's folder in the cache."""

    @abstractmethod
    def start(self, home: Path, instance: Instance) -> Details:
        """Returns once the server installed in `home` accepts clients."""
