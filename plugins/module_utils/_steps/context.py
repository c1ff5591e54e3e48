"""What every operation of a step is given."""

from __future__ import annotations

from dataclasses import dataclass, field

from .._client.connection import Connection
from .._config.model import Setup
from .._node.site import Site


@dataclass(frozen=True)
class Context:
    site: Site
    # The cluster that the plan is about, and its voters' client URLs at this point of the plan.
    cluster_id: str = ""
    endpoints: tuple[str, ...] = ()
    # Private keys and the like. They travel apart from the operations' arguments, under no_log.
    secrets: dict[str, str] = field(default_factory=dict)
    # Seconds that a member gets to start, or to show progress.
    wait: float = 60

    def connection(self, setup: Setup | None = None, *, starting: bool = False) -> Connection:
        return self.site.connection(setup or self.site.setup(), self.endpoints, starting=starting)
