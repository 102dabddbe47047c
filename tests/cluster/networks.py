"""Any number of hosts and networks, made of namespaces, and jobs on them under PRRTE.

A test file asks for the fixture `lab` with `pytest_plugins = ["conftest", "hosts", "networks"]`.
"""

import contextlib
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from conftest import Result, Weft, Word
from hosts import SYSTEM_PATH, Cluster, namespaces, use_prrte


class Lab:
    """Describe the hosts, then run jobs. Each network is a switch; the first host is alpha."""

    def __init__(self, weft: Weft, exits: contextlib.ExitStack) -> None:
        self.weft = weft
        self.hosts: list[str] = []
        self._exits = exits
        self._wiring: list[str] = []
        self._networks: set[str] = set()
        self._entry: list[str] = []
        self._settings: dict[str, str] = {}

    def add_hosts(self, *names: str) -> None:
        self.hosts += names
        self._wiring += [f"ip netns add {name}" for name in names]

    def ip(self, host: str, command: str) -> None:
        self._wiring.append(f"ip -n {host} {command}")

    def shell(self, command: str) -> None:
        """Runs where the switches are: at once if a job has started, and otherwise before that."""
        if self._entry:
            subprocess.run([*self._entry, "sh", "-c", command], env={"PATH": SYSTEM_PATH},
                           check=True, timeout=10)
        else:
            self._wiring.append(command)

    def plug(self, host: str, interface: str, address: str, network: str) -> None:
        """The switch's port is named HOST-INTERFACE."""
        if network not in self._networks:
            self._networks.add(network)
            self.shell(f"ip link add name {network} up type bridge")
        self.shell(f"ip link add name {host}-{interface} up master {network} "
                   f"type veth peer name {interface} netns {host}")
        self.ip(host, f"address add {address} dev {interface}{' nodad' * (':' in address)}")
        self.ip(host, f"link set {interface} up")

    def join_all(self, interface: str = "eth0") -> None:
        """The network by which the hosts are named: 10.77.0.1 is alpha."""
        for number, host in enumerate(self.hosts, 1):
            self.plug(host, interface, f"10.77.0.{number}/24", "main")
            self.shell(f"echo 10.77.0.{number} {host} >>/run/hosts")

    def join_for_launcher(self) -> None:
        """The same, for PRRTE alone, so that it needs none of the networks under test."""
        self.join_all("admin")
        self._settings.update(PRTE_MCA_prte_if_include="admin",
                              WEFT_MCA_btl_ucx_excluded_devices="admin")

    def add_useless_interface(self, host: str, kind: str) -> None:
        """One that leads to no other host, though it may look as if it did."""
        number = self.hosts.index(host) + 1
        if kind == "docker0":
            self.ip(host, "link add name docker0 up type bridge")
            self.ip(host, "link add name inside up master docker0 type veth peer name box")
            self.ip(host, "link set box up")
            self.ip(host, "address add 172.17.0.1/16 dev docker0")
            return
        address = {"unrouted": f"192.168.{number}.1/24", "dropped": f"192.168.{number}.1/24",
                   "cable_missing": f"192.168.0.{number}/24",
                   "same_subnet": f"10.77.0.{100 + number}/24"}[kind]
        self.plug(host, "eth1", address, f"own{number}")
        if kind == "dropped":
            self.ip(host, "neighbour add 10.77.0.254 lladdr 02:00:00:00:00:01 dev eth0")
            self.ip(host, "route add default via 10.77.0.254")

    def start(self, *arguments: Word, **options: Any) -> subprocess.Popen[Any]:
        """Starts mpirun on alpha."""
        return self._cluster().start(self.weft.tool("mpirun"), *arguments, **options)

    def mpirun(self, *arguments: Word, **options: Any) -> Result:
        return self._cluster().mpirun(*arguments, **options)

    def links(self, scene: str, *options: Word, **more: Any) -> set[frozenset[str]]:
        """Runs a scene of links.c with a rank on each host, and gives the addresses joined."""
        result = self.mpirun("--host", ",".join(self.hosts), "--mca", "btl_base_verbose", 2,
                             *options, self.weft.program("links"), scene, **more)
        assert result.returncode == 0 and " UCX  " not in result.stderr, result.stderr
        return joined_addresses(result.stderr)

    def _cluster(self) -> Cluster:
        if not self._entry:
            self._entry = self._exits.enter_context(namespaces("\n".join(self._wiring)))
        cluster = Cluster(self.weft, self._entry)
        del self.weft.environment["UCX_NET_DEVICES"]
        self.weft.environment.update(self._settings)
        return cluster


def joined_addresses(trace: str) -> set[frozenset[str]]:
    found = re.findall(r"a link from \S+ \((.+?)\) to \S+ \((.+?)\)", trace)
    return {frozenset(ends) for ends in found}


def newest_ucx() -> Path:
    """The folder of conda-forge's, which is linked with `-z now`, and comes with its PRRTE."""
    folder = Path(os.environ.get("WEFT_PRTERUN", "/absent")).resolve().parent.parent / "lib"
    if not (folder / "libucp.so.0").exists():
        pytest.skip("there is no UCX beside WEFT_PRTERUN")
    return folder


@pytest.fixture(params=["built_with", "newest"])
def lab(weft: Weft, request: pytest.FixtureRequest) -> Iterator[Lab]:
    """With the UCX that Weft was built with, and with the one beside PRRTE."""
    use_prrte(weft)
    if request.param == "newest":
        weft.environment["WEFT_MCA_btl_ucx_library_dir"] = str(newest_ucx())
    with contextlib.ExitStack() as exits:
        yield Lab(weft, exits)
