"""btl_ucx on one machine, over TCP on loopback."""

import math

import pytest
from conftest import Changes, Result, Weft, Word, needs_ucx

pytestmark = needs_ucx

UCX_ALONE = ("--mca", "btl", "ucx")
TWO_NODES = ("--mca", "runtime_virtual_nodes", 2)


def explained(weft: Weft, *options: Word, env: Changes | None = None) -> Result:
    return weft.mpirun("-n", 2, "--explain", *options, weft.program("one_barrier"), env=env)


@pytest.mark.parametrize(
    "options, nodes",
    [
        (UCX_ALONE, 1),
        (TWO_NODES, 2),
        ((*TWO_NODES, "--mca", "btl_ucx_remote_access", "always"), 2),
        ((*UCX_ALONE, "--mca", "btl_ucx_rendezvous", "always"), 1),
        ((*UCX_ALONE, "--mca", "btl_ucx_eager_limit", 64), 1),
    ],
)
def test_every_kind_of_traffic_arrives(weft: Weft, options: tuple[Word, ...], nodes: int) -> None:
    result = weft.mpirun("-n", 4, *options, weft.program("tour"))
    assert (result.stdout, result.stderr) == (f"ranks 4, nodes {nodes}, programs 1\n", "")
    assert result.returncode == 0


def test_pi_on_ranks_dealt_onto_two_nodes(weft: Weft) -> None:
    result = weft.mpirun("-n", 4, *TWO_NODES, weft.program("pi"))
    assert float(result.stdout) == pytest.approx(math.pi, abs=1e-10)
    assert result.returncode == 0


@pytest.mark.parametrize("options, loaded", [((), "no UCX"), (UCX_ALONE, "UCX")])
def test_the_program_keeps_its_signals_and_environment(
    weft: Weft, options: tuple[Word, ...], loaded: str
) -> None:
    settings = ("--mca", "btl_ucx_transports", "tcp")
    result = weft.mpirun("-n", 2, *options, *settings, weft.program("undisturbed"))
    assert (result.stdout, result.returncode) == (loaded + "\n", 0)


def test_tools_read_the_parameters_without_loading_ucx(weft: Weft) -> None:
    result = weft.info("--all", env={"LD_DEBUG": "files"})
    assert "btl_ucx_devices" in result.stdout
    assert "mca_btl_ucx.so" in result.stderr
    assert "libucs" not in result.stderr


@pytest.mark.parametrize("devices", ["lo", "127.0.0.0/8", "absent0, lo"])
def test_open_mpis_tcp_settings_keep_their_meaning(weft: Weft, devices: str) -> None:
    options = ("--mca", "btl", "tcp,self", "--mca", "btl_tcp_if_include", devices)
    result = explained(weft, *options, env={"UCX_NET_DEVICES": "absent1", "UCX_TLS": "rc"})
    assert "transports 'tcp', devices 'lo'" in result.stderr
    assert result.returncode == 0


@pytest.mark.parametrize("transports", ["tcp,self", "sm,self"])
def test_ucxs_own_variables_still_work(weft: Weft, transports: str) -> None:
    result = explained(weft, *UCX_ALONE, env={"UCX_TLS": transports})
    assert f"transports '{transports}', devices 'lo'" in result.stderr
    assert result.returncode == 0


@pytest.mark.parametrize(
    "name, value, message",
    [
        ("btl_ucx_devices", "absent0", "no network device is among 'absent0'"),
        ("btl_ucx_devices", "127.0.0.0/33", "'127.0.0.0/33' in a list of devices is not a subnet"),
        ("btl_tcp_if_exclude", "lo", "not among 'lo'"),
        ("btl_ucx_transports", "pigeon", "could not start with transports 'pigeon'"),
        ("btl_ucx_library_dir", "/absent", "cannot load UCX (/absent/"),
    ],
)
def test_a_setting_that_leaves_no_network_is_named(
    weft: Weft, name: str, value: str, message: str
) -> None:
    result = weft.mpirun("-n", 2, *TWO_NODES, "--mca", name, value, weft.program("one_barrier"))
    assert message in result.stderr
    assert result.returncode != 0


def test_a_killed_rank_decides_the_exit_status(weft: Weft) -> None:
    assert weft.mpirun("-n", 2, *UCX_ALONE, weft.program("tour"), "die").returncode == 128 + 9


def test_a_death_that_the_launcher_misses_is_reported_by_the_peer(weft: Weft) -> None:
    outlive = ("sh", "-c", '"$0" die; exec sleep 60', weft.program("tour"))
    result = weft.mpirun("-n", 2, *UCX_ALONE, *outlive)
    assert "rank 1" in result.stderr and "UCX lost its connection" in result.stderr
    assert result.returncode != 0


@pytest.mark.parametrize("rendezvous", ["always", "never"])
def test_long_messages_from_a_rank_that_was_never_addressed(weft: Weft, rendezvous: str) -> None:
    weft.environment["WEFT_MCA_btl_ucx_rendezvous"] = rendezvous
    spoil_freed_memory = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165"}
    result = weft.mpirun(*UCX_ALONE, "-n", 2, weft.program("first_contact"), env=spoil_freed_memory)
    assert (result.returncode, result.stdout, result.stderr) == (0, "12345678", "")


SMALL_SOCKETS = {"UCX_TCP_SNDBUF": "32k", "UCX_TCP_RCVBUF": "128k"}


def socket_writes(weft: Weft, scene: str, size: int, ranks: int = 2,
                  env: Changes | None = None) -> list[str]:
    result = weft.mpirun("-n", ranks, *UCX_ALONE, weft.program("socket_writes"), scene, size,
                         env=env)
    assert (result.stderr, result.returncode) == ("", 0)
    return sorted(result.stdout.splitlines())


@pytest.mark.parametrize("mode", ["standard", "synchronous"])
def test_20000_queued_sends_and_their_answers_share_few_writes(weft: Weft, mode: str) -> None:
    # The socket takes only part of the sends, and once emptied, all that UCX has queued.
    sockets = SMALL_SOCKETS | {"UCX_TCP_SNDBUF": "200k"}
    writes = [int(line) for line in socket_writes(weft, mode, 13, env=sockets)]
    assert len(writes) == 2 and 0 < max(writes) < 1000


def test_a_burst_of_sends_shares_writes_and_arrives_while_its_sender_computes(weft: Weft) -> None:
    (writes,) = socket_writes(weft, "burst", 13)
    assert 0 < int(writes) < 100


@pytest.mark.parametrize("size, ranks", [(0, 3), (8, 12), (3000, 3), (100_000, 3)])
def test_a_send_that_completes_on_a_full_socket_needs_no_more_progress(
    weft: Weft, size: int, ranks: int
) -> None:
    assert socket_writes(weft, "leave", size, ranks, SMALL_SOCKETS) == []


@pytest.mark.parametrize("size", [8, 3000, 100_000])
@pytest.mark.parametrize("setting", ["UCX_TLS=tcp,sysv", "UCX_ZCOPY_THRESH=inf"])
def test_nor_does_it_beside_another_transport_or_if_ucx_always_copies(
    weft: Weft, setting: str, size: int
) -> None:
    scene = (weft.program("socket_writes"), "leave", size)
    result = weft.mpirun(*UCX_ALONE, "-n", 1, "env", setting, *scene, ":", "-n", 3, *scene,
                         env=SMALL_SOCKETS | {"UCX_TLS": "tcp"})
    assert (result.stderr, result.returncode) == ("", 0)


@pytest.mark.parametrize("size, answers", [(20_000, 0), (256 << 10, 0), (5_000_001, 1)])
def test_tcp_sends_from_the_programs_buffer_and_asks_once(
    weft: Weft, size: int, answers: int
) -> None:
    assert socket_writes(weft, "one", size) == [f"answered {answers}", "sent in place"]


@pytest.mark.parametrize("scene, size, ranks, sockets, lines", [
    ("one", 5_000_001, 2, {}, ["answered 1", "sent in place"]),
    ("leave", 3000, 3, SMALL_SOCKETS, [])])
def test_a_job_that_outlives_deaths_writes_each_frame_once_and_whole(
    weft: Weft, scene: str, size: int, ranks: int, sockets: dict[str, str], lines: list[str]
) -> None:
    tolerant = sockets | {"WEFT_MCA_mpi_ft_enable": "1"}
    assert socket_writes(weft, scene, size, ranks, tolerant) == lines


@pytest.mark.parametrize("variable", ["UCX_TCP_RX_SEG_SIZE", "UCX_TCP_TX_SEG_SIZE"])
def test_with_the_users_segments_long_messages_still_ask_once(
    weft: Weft, variable: str
) -> None:
    assert "answered 1" in socket_writes(weft, "one", 5_000_001, env={variable: "64k"})
