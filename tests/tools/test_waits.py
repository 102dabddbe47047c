"""Waits that name the peer on which they depend: in reports, and when that peer fails."""

import pytest
from conftest import BUILD, Result, Weft

DEPENDENT = BUILD / "tests" / "tools" / "waits" / "dependent"


def play(weft: Weft, ranks: int, word: str, scene: str | None = None) -> Result:
    """With a scene, barriers go to waits/dependent_coll.c."""
    plugin = ("--mca", "mca_base_component_path", DEPENDENT) if scene else ()
    return weft.mpirun("-n", ranks, *plugin, weft.program("stranded"), word,
                       env={"TEST_SCENE": scene})


def expect_circle(result: Result, ranks: int, wait: str) -> None:
    assert result.returncode == 1
    lines = [line.strip() for line in result.stderr.splitlines()[1:]]
    assert [line for line in lines if "holds unmatched" not in line] == [
        *(f"rank {rank} waits in {wait.format((rank + 1) % ranks)}" for rank in range(ranks)),
        "the cycle of ranks: " + " -> ".join(map(str, [*range(ranks), 0])),
    ]


@pytest.mark.parametrize("scene", ["own", "handed_on"])
def test_a_components_wait_fails_with_its_peer(weft: Weft, scene: str) -> None:
    """What is handed on goes to coll_shm. Any other component would end the job."""
    result = play(weft, 12, "barrier", scene)
    lines = result.stdout.splitlines()
    assert (result.returncode, len(lines)) == (3, 11), result.stderr
    assert all("lost the connection to rank 2: the cable was cut" in line for line in lines)


def test_a_wait_that_is_over_when_its_peer_fails_succeeds(weft: Weft) -> None:
    result = play(weft, 3, "barrier", "just_in_time")
    assert (result.returncode, result.stdout.count("no error")) == (3, 2), result.stderr


def test_a_report_has_the_peer_and_tag_that_a_component_names(weft: Weft) -> None:
    expect_circle(play(weft, 12, "all", "circle"), 12,
                  "MPI_Barrier for the other ranks of MPI_COMM_WORLD (rank {}, tag 7)")


def test_a_report_names_the_target_that_has_not_posted(weft: Weft) -> None:
    expect_circle(play(weft, 3, "start"), 3,
                  "MPI_Win_start for a target to call MPI_Win_post (rank {}) on a dynamic window")


def test_a_report_names_a_receive_on_a_freed_communicator(weft: Weft) -> None:
    expect_circle(play(weft, 3, "freed"), 3,
                  "MPI_Wait for a message from rank {} with tag 5 on communicator 'backwards'")


ENDS = "rank {} with tag 5 on MPI_COMM_WORLD"


@pytest.mark.parametrize("kind, wait", [
    ("psend", f"MPI_Wait for its partitioned message to {ENDS} to be received"),
    ("precv", f"MPI_Wait for a partitioned message from {ENDS}"),
    ("exchange", f"MPI_Wait for a message from {ENDS}"),
    ("flush", f"MPI_Wait for its message to {ENDS} to be received"),
    ("any_of_one", f"MPI_Waitany for 3 messages from {ENDS} (room for 0 bytes each)"),
], ids=lambda value: value.split()[0])
def test_a_report_names_the_peer_of_each_kind_of_request(weft: Weft, kind: str, wait: str) -> None:
    expect_circle(play(weft, 3, kind), 3, wait)


@pytest.mark.parametrize("kind, wait", [
    ("unready", f"MPI_Wait for MPI_Pready on 3 partitions of its message to {ENDS}"),
    ("generalized", "MPI_Wait for a call of MPI_Grequest_complete"),
    ("any_of_two", f"MPI_Waitany for 2 messages from {ENDS} (room for 0 bytes each)"),
], ids=lambda value: value.split()[0])
def test_a_wait_that_needs_no_one_rank_is_in_no_cycle(weft: Weft, kind: str, wait: str) -> None:
    result = play(weft, 3, kind)
    assert result.returncode == 1 and "cycle" not in result.stderr
    assert any(line.endswith(f" waits in {wait.format(1)}")
               for line in result.stderr.splitlines()[1:3])
