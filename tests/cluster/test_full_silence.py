"""Silent networks end a job in time, and busy peers never do."""

import pytest
from conftest import needs_ucx
from networks import Lab
from silence import ENDS, SHORT, SMALL_SOCKETS, TIMEOUT, errors_after_cut, output_of, start, wire

pytest_plugins = ["conftest", "hosts", "networks"]
pytestmark = needs_ucx


@pytest.mark.parametrize("lab", ["built_with"], indirect=True)
def test_with_no_settings_a_cut_is_reported_in_about_a_minute(lab: Lab) -> None:
    wire(lab)
    errors = errors_after_cut(lab, start(lab, "stream", options=()), 60)
    assert any(f"UCX lost its connection {ends} (no answer in 60 s" in errors for ends in ENDS)


@pytest.mark.parametrize("full_sockets", [0, 1, 2])
def test_a_cut_is_noticed_while_the_peer_computes(lab: Lab, full_sockets: int) -> None:
    wire(lab)
    errors = errors_after_cut(lab, start(lab, "stall", full_sockets, 600), TIMEOUT, delay=8)
    assert f"UCX lost its connection {ENDS[0]}" in errors


def test_a_link_that_drops_only_long_packets_counts_as_cut(lab: Lab) -> None:
    wire(lab)
    lab.shell("ip link set beta-eth1 mtu 1000")
    lab.ip("alpha", "link set eth1 gso_max_segs 1")
    lab.ip("beta", "link set eth1 gso_max_segs 1")
    job = start(lab, "chain")
    errors = job.communicate(timeout=TIMEOUT + 20)[1]
    assert any(f"UCX lost its connection {ends} (no answer" in errors for ends in ENDS), errors
    assert job.returncode != 0


@pytest.mark.parametrize("networks", [1, 2])
def test_a_connection_that_gets_no_answer_names_every_address(lab: Lab, networks: int) -> None:
    wire(lab, networks)
    for net in range(1, networks + 1):
        lab.shell(f"ip link set beta-eth{net} nomaster")
    job = start(lab, "chain")
    errors = job.communicate(timeout=TIMEOUT + 20)[1]
    assert "UCX cannot connect from alpha" in errors and "to beta" in errors
    assert errors.count("no answer in 3 s") >= networks
    assert all(f"10.{net + 1}.0.{end}" in errors for net in range(networks) for end in (1, 2))
    assert job.returncode != 0 and " UCX  " not in errors


# The kernel's probes of a full socket come to be further apart than the timeout.
@pytest.mark.parametrize("full_sockets", [0, 1, 2])
def test_a_peer_that_only_computes_is_waited_for(lab: Lab, full_sockets: int) -> None:
    wire(lab)
    job = start(lab, "stall", full_sockets, 5 * TIMEOUT)
    assert output_of(job) == "ready\n"


def test_a_peer_that_is_stopped_is_waited_for(lab: Lab) -> None:
    wire(lab)
    stop = '[ "$PMIX_RANK" = 0 ] || (sleep 2; kill -STOP $$; sleep 9; kill -CONT $$) & exec "$@"'
    job = lab.start("-H", "alpha,beta", *SHORT, "sh", "-c", stop, "sh", lab.weft.program("links"),
                    "stall", 1, 4, env=SMALL_SOCKETS)
    assert output_of(job) == "ready\n"


@pytest.mark.parametrize("networks", [1, 2])
def test_a_first_contact_waits_for_a_busy_peer_asleep(lab: Lab, networks: int) -> None:
    wire(lab, networks)
    job = start(lab, "first", 3 * TIMEOUT)
    share_of_a_core = output_of(job)
    assert float(share_of_a_core) < 0.1
