"""What version 1.1 lets a btl do: pending connections, brief sleeps, registrations and devices."""

from typing import Any

import pytest
from conftest import BUILD, SAMPLES, Changes, Result, Weft, Word, needs_ucx

WITH_SLOW = ("--mca", "mca_base_component_path", BUILD / "tests" / "tools" / "transports")
SLOW_ALONE = (*WITH_SLOW, "--mca", "btl", "socket")
UCX_ALONE = ("--mca", "btl", "ucx")
TRACED = ("--mca", "btl_base_verbose", 2)


def connecting(weft: Weft, ranks: int, scene: str, plan: Word, *options: Word) -> Result:
    return weft.mpirun(*(options or SLOW_ALONE), "-n", ranks, weft.program("connecting"), scene,
                       env={"SLOW_BTL": plan})


@pytest.mark.parametrize("ranks, scene, plan", [(2, "queue", "never"), (12, "queue", "never"),
                                                (6, "threads", 20), (3, "finalize", 200)])
def test_sends_wait_in_order_for_pending_connections(
    weft: Weft, ranks: int, scene: str, plan: Word
) -> None:
    result = connecting(weft, ranks, scene, plan)
    assert (result.stdout, result.stderr, result.returncode) == ("", "", 0)


def test_every_kind_of_traffic_survives_pending_connections(weft: Weft) -> None:
    result = weft.mpirun(*SLOW_ALONE, *TRACED, "-n", 4, weft.program("tour"), env={"SLOW_BTL": 20})
    assert (result.stdout, result.returncode) == ("ranks 4, nodes 1, programs 1\n", 0)
    assert "btl socket has connected rank 3" in result.stderr


def test_puts_arrive_over_a_connection_that_was_pending(weft: Weft) -> None:
    result = connecting(weft, 12, "put", 0, *SLOW_ALONE, "--mca", "osc_rdma_direct", "false")
    assert (result.stderr, result.returncode) == ("", 0)
    assert "held" in result.stdout


def test_atomics_wait_for_a_pending_connection(weft: Weft) -> None:
    weft.environment["SLOW_BTL_TELL"] = "1"
    result = connecting(weft, 6, "atomics", "not_self", *WITH_SLOW, "--mca", "btl", "shm,socket",
                        "--explain")
    assert (result.stdout, result.returncode) == ("held\n" * 6, 0), result.stderr
    assert "updates this window by a btl's atomics" in result.stderr


def test_a_rank_sleeps_briefly_through_a_slow_connection_and_is_in_no_deadlock(weft: Weft) -> None:
    result = connecting(weft, 2, "send", 1500, *SLOW_ALONE, "--mca", "runtime_report_after", 100)
    assert (result.stderr, result.returncode) == ("", 0)
    # A rank that spins never sleeps, and naps of 2 ms can come to no more than 750.
    assert 20 < int(result.stdout) < 1000


def test_a_report_names_a_pending_connection_and_draws_no_cycle_through_it(weft: Weft) -> None:
    result = connecting(weft, 2, "send", "never", *SLOW_ALONE, "--timeout", 3,
                        "--mca", "runtime_report_after", 100)
    assert ("rank 0 waits in MPI_Send for its message to rank 1 with tag 0 on MPI_COMM_WORLD to "
            "leave (") in result.stderr
    assert "); btl socket's connection to rank 1 is pending\n" in result.stderr
    assert "rank 1 waits in MPI_Recv for a message from rank 0" in result.stderr
    assert "cycle" not in result.stderr


def test_a_pending_connection_can_be_disconnected(weft: Weft) -> None:
    result = connecting(weft, 1, "disconnect", 0)
    assert (result.stdout, result.stderr) == ("disconnected while pending\n", "")
    assert result.returncode == 0


def test_a_connection_that_fails_fails_its_sends(weft: Weft) -> None:
    result = connecting(weft, 2, "fail", "never")
    queued, later = result.stdout.splitlines()
    assert "rank 1" in queued and "no cable" in queued and "no cable" in later
    assert result.returncode == 7


@needs_ucx
def test_ucx_sleeps_while_its_first_contact_is_busy(weft: Weft) -> None:
    result = connecting(weft, 2, "send_to_busy", 0, *UCX_ALONE, *TRACED)
    assert result.returncode == 0
    assert "btl ucx has connected rank 1" in result.stderr
    assert int(result.stdout) > 20


def counts(weft: Weft, btl: str, *options: Word, env: Changes | None = None) -> dict[str, str]:
    """For each rank and scene, the registrations that were made, reused and ended."""
    result = weft.mpirun(*options, "--mca", "osc_rdma_long_messages", "false", "-n", 2,
                         weft.program("registrations"), btl, env=env)
    assert (result.stderr, result.returncode) == ("", 0)
    lines = [line.split(" ", 2) for line in result.stdout.splitlines() if line != "refused"]
    found = {f"{rank} {scene}": numbers for rank, scene, numbers in lines}
    return found | {"refusals": str(result.stdout.count("refused"))}


EXPECTED_COUNTS = {
    f"{rank} {scene}": numbers
    for rank in (0, 1)
    for scene, numbers in {
        "plain": "0 0 0",
        "allocated_twice": "2 4 2",
        "far_apart": "2 1 2",
        "persistent": "1 2 0",
        "remapped_while_inactive": "0 0 1",
        "partitioned": "1 2 1",
        "constant": "1 0 1",
        # Rank 0's last message has the registration borrowed when the window goes.
        "window": "1 2 1" if rank else "1 3 0",
        "after_window": "0 0 0" if rank else "0 0 1",
        "puts_and_gets": "0 0 0",
        "forked": "2 4 2",
    }.items()
} | {"refusals": "0"}


def test_registrations_are_kept_only_while_the_memory_is_vouched_for(weft: Weft) -> None:
    assert counts(weft, "socket", *SLOW_ALONE) == EXPECTED_COUNTS


def test_a_refused_registration_is_not_asked_for_again(weft: Weft) -> None:
    found = counts(weft, "socket", *SLOW_ALONE, env={"SLOW_BTL_REGISTER": "fail"})
    made = sum(int(numbers.split()[0]) for numbers in EXPECTED_COUNTS.values())
    assert int(found.pop("refusals")) == made + 2  # Each rank's last transfer is in no scene.
    assert set(found.values()) == {"0 0 0"}


@needs_ucx
def test_ucx_reuses_registrations(weft: Weft) -> None:
    as_with_rdma = ("--mca", "btl_ucx_keep_registrations", "always",
                    "--mca", "btl_ucx_remote_access", "always",
                    "--mca", "btl_ucx_rendezvous", "always", "--mca", "btl_ucx_eager_limit", "16k")
    its_own = {"0 puts_and_gets": "2 4 2", "1 puts_and_gets": "2 4 2"}
    assert counts(weft, "ucx", *UCX_ALONE, *as_with_rdma) == EXPECTED_COUNTS | its_own


@needs_ucx
def test_ucx_keeps_no_registrations_for_tcp(weft: Weft) -> None:
    assert set(counts(weft, "ucx", *UCX_ALONE).values()) == {"0 0 0", "0"}


def devices_of(weft: Weft, btl: str, *options: Word, env: Changes | None = None) -> Any:
    facts = weft.facts("--devices", *options, env=env)
    assert list(facts) == ["devices"]
    return next(each for each in facts["devices"] if each["btl"] == btl)


def test_devices_in_every_format(weft: Weft) -> None:
    assert devices_of(weft, "socket", *WITH_SLOW) == {
        "btl": "socket", "lists_devices": True,
        "devices": [{"name": "card:1", "kind": "pretend", "state": "up", "used": True},
                    {"name": "card:2", "kind": "pretend", "state": "down", "used": False,
                     "reason": "it has no cable"}]}
    text = weft.info("--devices", *WITH_SLOW).stdout
    assert "btl socket: card:1 (pretend, up) is used\n" in text
    assert "btl socket: card:2 (pretend, down) is not used: it has no cable\n" in text
    records = weft.info("--devices", "--parsable", *WITH_SLOW).stdout.splitlines()
    assert [line for line in records if line.startswith("mca:btl:socket:device:1:")] == [
        f"mca:btl:socket:device:1:{field}" for field in
        ('name:"card:2"', "kind:pretend", "state:down", "used:false", "reason:it has no cable")]


@pytest.mark.parametrize("fault, reason", [("fail", "the driver is too old"),
                                           ("crash", "it crashed: Killed")])
def test_a_btl_that_fails_to_list_its_devices_hides_no_others(
    weft: Weft, fault: str, reason: str
) -> None:
    result = weft.info("--devices", *WITH_SLOW, env={"SLOW_BTL_DEVICES": fault})
    assert f"btl socket: cannot list its devices: {reason}\n" in result.stdout
    assert "card:1" in result.stdout and "btl shm: memfd" in result.stdout
    assert result.returncode == 0


def test_a_btl_without_a_list_of_devices_says_so(weft: Weft) -> None:
    weft.write("damaged/mca_btl_damaged.so", "not a library")
    folders = f"{SAMPLES / 'broken_btl'}:{weft.scratch / 'damaged'}"
    text = weft.info("--devices", "--mca", "mca_base_component_path", folders).stdout
    assert "btl socket: does not list its devices\n" in text
    assert "btl damaged: cannot list its devices: " in text


@pytest.mark.parametrize("setting, reason", [(("btl_shm_single_copy", "false"), "single_copy is"),
                                             (("btl", "^shm"), "btl shm is out")])
def test_shm_says_why_it_would_not_copy(weft: Weft, setting: tuple[str, str], reason: str) -> None:
    copying = devices_of(weft, "shm", "--mca", *setting)["devices"][1]
    assert (copying["name"], copying["used"]) == ("cma", False)
    assert reason in copying["reason"] or copying["state"] == "denied"


@needs_ucx
@pytest.mark.parametrize(
    "options, env, reason",
    [((), {}, None),
     (("--mca", "btl_ucx_devices", "127.0.0.0/8"), {}, None),
     (("--mca", "btl_ucx_excluded_devices", "lo"), {}, "btl_ucx_excluded_devices names it"),
     (("--mca", "btl_ucx_devices", "absent0"), {}, "btl_ucx_devices does not name it"),
     ((), {"UCX_NET_DEVICES": "absent0"}, "UCX_NET_DEVICES does not name it"),
     (("--mca", "btl_ucx_transports", "sm"), {},
      "UCX does not open it with transports 'sm' and devices 'lo'"),
     (("--mca", "btl_ucx_library_dir", "/absent"), {}, "UCX does not start")],
)
def test_ucx_says_why_it_would_not_use_a_device(
    weft: Weft, options: tuple[Word, ...], env: Changes, reason: str | None
) -> None:
    devices = devices_of(weft, "ucx", *options, env=env)["devices"]
    loopback = next(each for each in devices if each["name"] == "lo")
    assert (loopback["kind"], loopback["state"]) == ("TCP", "up")
    assert (loopback["used"], loopback.get("reason")) == (reason is None, reason)
    assert not any(each["used"] for each in devices if each is not loopback)
