"""The clusters on which the states are caused."""

from dataclasses import dataclass, field

from lab import Lab, etcd, handbuilt
from support.breakages import first_steps, tls
from support.clusters import boot
from support.old_clusters import age, old_cluster
from support.stacked import control_planes


@dataclass
class Scene:
    """A cluster, and how `status` is called for it. Causes and persons may change any of this."""

    lab: Lab
    hosts: list
    servers: list = field(default_factory=list)
    variables: dict = field(default_factory=dict)
    etcdctl_options: tuple = ()
    authority: tls.Authority | None = None

    @property
    def first(self):
        return self.hosts[0]

    @property
    def last(self):
        return self.hosts[-1]

    @property
    def groups(self):
        return {"etcd": self.hosts, **({"kube_apiserver": self.servers} if self.servers else {})}


@dataclass(frozen=True)
class Plain:
    """Builds an old cluster without TLS. The states that begin with one can also follow each other on one cluster."""

    members: int
    spares: int
    settings: dict | None

    def __call__(self, lab):
        return Scene(lab, old_cluster(lab, self.members, self.spares, settings=self.settings))


def plain(members, spares=0, settings=None):
    return Plain(members, spares, settings)


def secured(lab):
    authority = tls.Authority()
    hosts = tls.cluster(lab, 3, authority)
    age(hosts)
    return Scene(lab, hosts, authority=authority)


def found_on_localhost(lab):
    hosts = boot(lab, 2)
    unset = ("ETCD_INITIAL_ADVERTISE_PEER_URLS", "ETCD_LISTEN_PEER_URLS", "ETCD_INITIAL_CLUSTER")
    handbuilt.cluster(hosts[:1], settings=dict.fromkeys(unset))
    age(hosts[:1])
    etcd.put(hosts[0], "precious", "data")
    return Scene(lab, hosts[:1])


def use_the_second_package_cluster(lab):
    hosts = first_steps.started_by_the_package(lab, used=[1])
    first_steps.configure_too_late(hosts[1:2], hosts)
    return Scene(lab, hosts)


def one_control_plane(lab):
    (server,) = control_planes(lab, 1)
    etcd.put(server.host, "precious", "data")
    return Scene(lab, [server.host])
