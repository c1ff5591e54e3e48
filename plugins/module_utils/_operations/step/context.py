"""What every handler is given beside its operation."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from ..._etcd_api.client.connection import connection_from
from ..._member.service.local_member import LocalMember
from ..._model.connection import Connection
from ..._model.setup import Setup


@dataclass(frozen=True)
class Context:
    local: LocalMember = field(default_factory=LocalMember)
    check_mode: bool = False
    # The cluster that the plan is about, and its voters' client URLs at this point of the plan.
    cluster_id: str = ""
    endpoints: tuple[str, ...] = ()
    # Private keys and the like.
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Seconds that a member gets to start, or to show progress.
    wait: float = 60
    # A public module is told where etcd is, and looks at no etcd on its own host.
    given_connection: Connection | None = None
    # A public module's ways to copy a file before an edit, and to set its owner and mode afterwards.
    back_up: Callable[[str], str] | None = None
    set_attributes: Callable[[str], bool] | None = None
    # A public module's settings have passed no planner, so they are checked on the host.
    review_settings: bool = False
    # The IDs of the cluster's members at this point of the plan.
    member_ids: tuple[str, ...] = ()

    def connection(self, setup: Setup | None = None, *, starting: bool = False) -> Connection:
        if self.given_connection:
            return self.given_connection
        connection = self.local.connection(setup or self.local.setup(), self.endpoints, starting=starting)
        if not self.cluster_id:
            return connection
        # The plan's cluster counts, because this host may hold the data of another one, or none.
        return replace(connection, cluster_id=self.cluster_id).for_members(self.cluster_id, self.member_ids)


def module_context(params: Mapping[str, Any], check_mode: bool) -> Context:
    """The context of a public module that takes the connection options."""
    context = Context(check_mode=check_mode, cluster_id=params.get("cluster_id") or "")
    return replace(context, given_connection=connection_from(params), wait=params.get("wait", context.wait))
