"""Following one cluster through a change, with fresh surveys and with clients that check which member answers."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator

from ..._base.errors import QuorateError
from ..._base.poll import attempts
from ..._model.connection import Connection
from ..._model.members.cluster import Cluster, Member
from ..._model.members.match import normal_id
from ..client.client import Client
from ..client.connect import connect
from ..wire.errors import EtcdError
from .survey import survey


class NoAccessError(QuorateError):
    """Another cluster answers, or ours does not let us in. Waiting does not fix that."""


class LoginRejectedError(NoAccessError):
    """etcd's authentication does not let us in."""


class ClusterWatch:
    def __init__(self, connection: Connection, cluster_id: str = "", *, blame: bool = True) -> None:
        self._blame = blame
        self._given = connection.endpoints
        self._cluster_id = normal_id(cluster_id) if cluster_id else ""
        self.connection = dataclasses.replace(connection, cluster_id=self._cluster_id or connection.cluster_id)

    def look(self, *, alarms: bool = False) -> Cluster:
        """Survey the cluster. After the first answer, any healthy voter is asked, and another cluster is an error."""
        cluster = survey(self.connection, alarms=alarms, thorough=False, blame=self._blame)
        if self._cluster_id not in ("", cluster.id):
            raise NoAccessError(
                f"The cluster at {', '.join(self.connection.endpoints)} has the ID {cluster.id}, not "
                f"{self._cluster_id}. Check that the endpoints are members of the cluster that you mean."
            )
        if cluster.denied:
            raise LoginRejectedError(cluster.denied)
        self._cluster_id = cluster.id
        endpoints = (*(voter.endpoint for voter in cluster.healthy_voters), *self._given)
        connection = self.connection.for_members(cluster.id, cluster.member_ids)
        self.connection = dataclasses.replace(
            connection, endpoints=tuple(dict.fromkeys(endpoints)), cluster_id=cluster.id
        )
        return cluster

    def wait_for(
        self, lack: Callable[[Cluster], str], seconds: float, alive: Callable[[], None] | None = None
    ) -> Cluster:
        """Survey until `lack` reports nothing missing. When the time is up, its last report is the error."""
        for dummy in attempts(seconds):
            if alive:
                alive()
            try:
                cluster = self.look()
            except NoAccessError:
                raise
            except QuorateError as error:
                missing = str(error)
                continue
            missing = lack(cluster)
            if not missing:
                return cluster
        raise QuorateError(f"Gave up after {seconds:g} s. {missing}")

    @contextlib.contextmanager
    def client(self, member: Member) -> Iterator[Client]:
        """A client for a call that must reach this very member, and not another one behind a load balancer."""
        with connect(self.connection, member.endpoint) as client:
            status = client.status()
            if (status.member_id, status.cluster_id) != (member.id, self._cluster_id):
                raise EtcdError(
                    member.endpoint,
                    f"member {status.member_id} answers in place of {member.label}. "
                    "Give the members' own client URLs as endpoints, not a load balancer's",
                )
            yield client
