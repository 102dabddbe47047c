"""Each pair of hosts finds a network that leads from one to the other, with no settings."""

import pytest
from conftest import Weft, needs_ucx
from hosts import Cluster
from networks import Lab, joined_addresses

pytest_plugins = ["conftest", "hosts", "networks"]
pytestmark = needs_ucx


def pairs(*texts: str) -> set[frozenset[str]]:
    return {frozenset(text.split()) for text in texts}


MAIN = pairs("10.77.0.1 10.77.0.2")
# With this, UCX itself makes an endpoint back to the interface that a peer has spoken from.
ANSWERING = {"UCX_KEEPALIVE_INTERVAL": "20s"}


def two_hosts_with_useless(lab: Lab, kind: str) -> None:
    lab.add_hosts("alpha", "beta")
    lab.join_all()
    for host in lab.hosts:
        lab.add_useless_interface(host, kind)


@pytest.mark.parametrize("kind", ["docker0", "unrouted", "dropped", "cable_missing"])
def test_a_useless_interface_is_passed_over(lab: Lab, kind: str) -> None:
    two_hosts_with_useless(lab, kind)
    assert lab.links("all") == MAIN


def test_a_useless_interface_in_the_working_subnet_does_no_harm(lab: Lab) -> None:
    two_hosts_with_useless(lab, "same_subnet")
    assert lab.links("chain", env=ANSWERING)


def test_tcp_beside_other_transports_is_steered_too(lab: Lab) -> None:
    two_hosts_with_useless(lab, "cable_missing")
    # In one IPC namespace, shared memory would reach the other host.
    assert lab.links("all", "unshare", "--ipc", env={"UCX_TLS": "tcp,self,sysv"}) == MAIN


def test_a_spawned_child_finds_its_parent(lab: Lab) -> None:
    two_hosts_with_useless(lab, "cable_missing")
    result = lab.mpirun("-H", "alpha,beta", "-n", 1, "--mca", "btl_base_verbose", 2,
                        lab.weft.program("family"), "merge", "beta")
    assert sorted(result.stdout.splitlines()) == ["child of 2 on beta", "parent of 2 on alpha"]
    assert (joined_addresses(result.stderr), result.returncode) == (MAIN, 0)


def test_two_launches_that_meet_at_a_port_find_each_other(lab: Lab) -> None:
    two_hosts_with_useless(lab, "docker0")
    on_its_own = ("--mca", "btl_base_verbose", 2, "-n", 1, lab.weft.program("ports"))
    server = lab.start(*on_its_own, "open", "save=port", "accept", "disconnect")
    client = lab.mpirun("-H", "beta", *on_its_own, "load=port", "connect", "disconnect")
    output, trace = server.communicate(timeout=10)
    assert (output, client.stdout) == ("met as 2\n", "met as 2\n"), client.stderr
    assert joined_addresses(trace + client.stderr) == MAIN


def test_each_pair_of_three_hosts_has_its_own_network(lab: Lab) -> None:
    lab.add_hosts("alpha", "beta", "gamma")
    lab.join_for_launcher()
    lab.plug("alpha", "eth0", "10.1.0.1/24", "direct")
    lab.plug("beta", "eth1", "10.1.0.2/24", "direct")
    lab.plug("beta", "eth0", "fd00:2::2/64", "six")
    lab.plug("gamma", "ens7", "fd00:2::3/64", "six")
    lab.plug("gamma", "eth0", "10.3.0.3/24", "left")
    lab.plug("alpha", "eth1", "10.4.0.1/24", "right")
    lab.shell("ip address add 10.3.0.254/24 dev left && ip address add 10.4.0.254/24 dev right")
    lab.shell("echo 1 >/proc/sys/net/ipv4/ip_forward")
    lab.ip("gamma", "route add default via 10.3.0.254")
    lab.ip("alpha", "route add default via 10.4.0.254")
    expected = pairs("10.1.0.1 10.1.0.2", "fd00:2::2 fd00:2::3", "10.3.0.3 10.4.0.1")
    assert lab.links("all", env=ANSWERING) == expected


def test_hosts_with_no_network_in_common_are_named(lab: Lab) -> None:
    lab.add_hosts("alpha", "beta")
    lab.join_for_launcher()
    lab.add_useless_interface("alpha", "unrouted")
    lab.add_useless_interface("beta", "unrouted")
    result = lab.mpirun("-H", "alpha,beta", lab.weft.program("links"), "chain")
    assert "UCX cannot connect from alpha to beta" in result.stderr
    assert "to 192.168.2.1: Network is unreachable" in result.stderr
    assert result.returncode != 0


def test_a_host_that_has_anothers_address_and_port_takes_no_messages(lab: Lab) -> None:
    lab.add_hosts("alpha", "beta", "gamma")
    lab.join_for_launcher()
    lab.plug("alpha", "eth0", "10.1.0.1/24", "one")
    lab.plug("beta", "eth0", "10.1.0.2/24", "other")
    lab.plug("gamma", "eth0", "10.1.0.2/24", "one")
    result = lab.mpirun("-H", "alpha,beta,gamma", lab.weft.program("links"), "first", 20,
                        env={"UCX_TCP_PORT_RANGE": 5000})
    assert "from alpha for another process has arrived on gamma" in result.stderr
    assert result.returncode != 0


def test_a_host_whose_only_network_is_a_bridge_is_reached(lab: Lab) -> None:
    lab.add_hosts("alpha", "beta")
    lab.join_all()
    lab.ip("beta", "address flush dev eth0")
    lab.ip("beta", "link add name br0 up type bridge")
    lab.ip("beta", "link set eth0 master br0")
    lab.ip("beta", "address add 10.77.0.2/24 dev br0")
    assert lab.links("all") == MAIN


def test_open_mpis_list_of_interfaces_leaves_adapters_in_use(weft: Weft, hosts: list[str]) -> None:
    """Linux is made to show a port, which UCX is then asked for."""
    show_port = """mount -t tmpfs classes /sys/class && mkdir /sys/class/net
        ln -s ../../devices/virtual/net/cable /sys/class/net
        port=/sys/class/infiniband/hca0/ports/1
        mkdir -p $port && echo '4: ACTIVE' >$port/state && echo InfiniBand >$port/link_layer
        exec "$0" --devices --mca "$1" cable"""

    def reason_for_port(parameter: str) -> str:
        result = Cluster(weft, hosts).run("sh", "-ec", show_port, weft.tool("weft_info"), parameter,
                                          env={"UCX_NET_DEVICES": None})
        assert "cable (TCP, up) is used" in result.stdout, result.stderr
        return result.stdout.partition("hca0:1 (InfiniBand, up) is not used: ")[2].split("\n")[0]

    assert reason_for_port("btl_tcp_if_include").endswith("devices 'cable,hca0:1'")
    assert reason_for_port("btl_ucx_devices") == "btl_ucx_devices does not name it"
