"""The lab's one network: a bridge in the controller's namespace, names, and a cable for each host."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from .shell import run

DOMAIN = "lab.test"
BRIDGE = "lab0"
_LOCAL_NAMES = "127.0.0.1 localhost\n::1 ip6-localhost ip6-loopback\n"


def address(number: int) -> str:
    return f"10.77.0.{number}"


def address6(number: int) -> str:
    return f"fd77::{number}"


CONTROLLER = address(1)
CONTROLLER6 = address6(1)


def _ip(*commands: str, namespace: Path | None = None) -> None:
    enter = ["nsenter", f"--net={namespace}"] if namespace else []
    run(*enter, "ip", "-batch", "-", input="\n".join(commands) + "\n")


def create_bridge() -> None:
    _ip(
        "link set lo up",
        # Without an address of its own, a bridge borrows one from a port and changes it when that port goes.
        f"link add {BRIDGE} address 02:77:00:00:00:01 type bridge mcast_snooping 0",
        f"address add {CONTROLLER}/24 dev {BRIDGE}",
        f"address add {CONTROLLER6}/64 dev {BRIDGE} nodad",
        f"link set {BRIDGE} up",
        # Three unanswered probes declare a host dead, so SSH needs no time-out that a busy machine could trip.
        f"ntable change name arp_cache dev {BRIDGE} retrans 500",
        f"ntable change name ndisc_cache dev {BRIDGE} retrans 500",
    )


class Names:
    """The /etc/hosts that all hosts share, and the controller's, which keeps the machine's own entries."""

    def __init__(self, folder: Path) -> None:
        self.for_hosts = folder / "etc-hosts"
        for_controller = folder / "etc-hosts-controller"
        own = [line for line in Path("/etc/hosts").read_text().splitlines() if DOMAIN not in line]
        self._heads = {self.for_hosts: _LOCAL_NAMES, for_controller: "\n".join(own) + "\n"}
        for path, head in self._heads.items():
            path.write_text(head)
            path.chmod(0o644)
        run("mount", "--bind", for_controller, "/etc/hosts")

    def publish(self, addresses: dict[str, str]) -> None:
        entries = "".join(f"{value} {name}.{DOMAIN} {name}\n" for name, value in addresses.items())
        for path, head in self._heads.items():
            # In place, because the file is bind-mounted, and never empty, because it is being read.
            with path.open("r+") as file:
                file.write(head + entries)
                file.truncate()


@dataclass
class Link:
    """One host's network namespace and the faults on its cable, which outlast a reboot."""

    number: int
    namespace: Path
    partitioned: bool = False
    unplugged: bool = False
    blocked: dict[int, str] = field(default_factory=dict)
    _exists: bool = False

    @property
    def _port(self) -> str:
        return f"host{self.number}"

    def create(self) -> None:
        self.namespace.touch()
        run("unshare", f"--net={self.namespace}", "true")
        peer = f"eth0 address 02:77:00:00:00:{self.number:02x} netns {self.namespace}"
        _ip(f"link add {self._port} up type veth peer name {peer}")
        self._exists = True
        _ip(
            "link set lo up",
            f"address add {address(self.number)}/24 dev eth0",
            f"address add {address6(self.number)}/64 dev eth0 nodad",
            "link set eth0 up",
            f"route add default via {CONTROLLER}",
            f"route add default via {CONTROLLER6}",
            namespace=self.namespace,
        )
        self.apply()

    def destroy(self) -> None:
        if self._exists:
            self._exists = False
            _ip(f"link delete {self._port}", *self._forget())
            run("umount", "--lazy", self.namespace)

    def apply(self) -> None:
        """Make the cable and the firewall match this object."""
        if not self._exists:
            return
        if self.unplugged:
            _ip(f"link set {self._port} nomaster", *self._forget())
        else:
            _ip(f"link set {self._port} master {BRIDGE}", *self._forget())
        run("nsenter", f"--net={self.namespace}", "nft", "-f", "-", input=self._firewall())

    @contextmanager
    def cut_open(self) -> Iterator[tuple[str, str]]:
        """Gives the two loose ends, between which the caller copies the frames: the host's, and the bridge's."""
        loose, on_bridge = f"loose{self.number}", f"spare{self.number}"
        _ip(
            f"link add {loose} arp off type veth peer name {on_bridge}",
            f"link set {loose} up",
            f"link set {on_bridge} master {BRIDGE} up",
            f"link set {self._port} nomaster arp off",
        )
        try:
            yield self._port, loose
        finally:
            _ip(f"link delete {loose}")
            self.apply()

    def _forget(self) -> list[str]:
        return [f"neighbour flush to {form(self.number)} dev {BRIDGE}" for form in (address, address6)]

    def _firewall(self) -> str:
        incoming = [f"tcp dport {port} {verdict}" for port, verdict in self.blocked.items()]
        # The default route leads nowhere. Saying so spares a download its time-out.
        outgoing = [f"ip daddr != {address(0)}/24 reject", f"ip6 daddr != {address6(0)}/64 meta l4proto tcp reject"]
        if self.partitioned:
            incoming += [f"ip saddr != {CONTROLLER} drop", f"ip6 saddr != {CONTROLLER6} meta l4proto tcp drop"]
            outgoing += [f"ip daddr != {CONTROLLER} drop", f"ip6 daddr != {CONTROLLER6} meta l4proto tcp drop"]
        chains = {"input": ['iifname "lo" accept', *incoming], "output": ['oifname "lo" accept', *outgoing]}
        lines = ["add table inet lab", "flush table inet lab"]
        for hook, rules in chains.items():
            lines.append(f"add chain inet lab {hook} {{ type filter hook {hook} priority 0; }}")
            lines += [f"add rule inet lab {hook} {rule}" for rule in rules]
        return "\n".join(lines) + "\n"
