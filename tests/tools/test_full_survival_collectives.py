"""Collectives and files among a dozen ranks, with many deaths and revocations at random moments."""

import pytest
from collective_survival import EACH_WAY, NODES, counts_in, disturb_collectives, disturb_files
from conftest import BUILD, SAMPLES, SOURCE, Weft, Word, needs_ucx
from surviving import OVER_UCX, survive

STACKED = BUILD / "tests" / "tools" / "stacking"
SEEDS = range(1, 4)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("way", EACH_WAY)
def test_collectives_are_right_until_they_fail(weft: Weft, way: str, threads: int,
                                               seed: int) -> None:
    disturb_collectives(weft, way, seed=10 * threads + seed, revocations=6, deaths=9,
                        threads=threads)


@pytest.mark.parametrize("way", EACH_WAY)
def test_revocations_end_collectives_in_an_ordinary_job(weft: Weft, way: str) -> None:
    disturb_collectives(weft, way, seed=4, revocations=12, deaths=0, threads=2)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("way", ["shm", "tree", "basic", "checked"])
def test_the_collectives_that_a_victim_got_through_succeed(weft: Weft, way: str, seed: int) -> None:
    disturb_collectives(weft, way, seed=seed, revocations=0, deaths=9, spare=True)


def test_a_dead_rank_does_not_keep_shared_memory_in_use(weft: Weft) -> None:
    result = disturb_collectives(weft, "tree", seed=2, revocations=0, deaths=9, spare=True,
                                 options=("--mca", "coll_shm_max_communicators", 4))
    assert counts_in(result)["coll_shm_communicators"] >= 12


def test_the_example_colls_pass_failures_on(weft: Weft) -> None:
    path = f"{SAMPLES}/coll_relay:{SAMPLES}/coll_census"
    result = disturb_collectives(weft, "shm", seed=5, revocations=6, deaths=9, options=(
        "--mca", "mca_base_component_path", path, "--mca", "coll_base_verbose", 2))
    assert "relay runs a barrier" in result.stderr and "census: rank 2" in result.stderr


@needs_ucx
def test_the_example_in_two_levels_passes_failures_on(weft: Weft) -> None:
    result = disturb_collectives(weft, "nodes", seed=6, revocations=6, deaths=9, options=(
        "--mca", "mca_base_component_path", STACKED / "coll_levels",
        "--mca", "coll_base_verbose", 2))
    assert "levels runs a broadcast" in result.stderr


def test_a_coll_of_1_0_passes_failures_on(weft: Weft) -> None:
    frozen = SOURCE / "tests" / "tools" / "frozen" / "1.0"
    built = weft.run("cc", "-shared", "-fPIC", f"-I{frozen}", "-o", "mca_coll_relay.so",
                     frozen / "examples" / "coll_relay" / "coll_relay.c")
    assert built.returncode == 0, built.stderr
    result = disturb_collectives(weft, "shm", seed=7, revocations=6, deaths=9, options=(
        "--mca", "mca_base_component_path", weft.scratch, "--mca", "coll_base_verbose", 2))
    assert "relay runs a barrier" in result.stderr


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("options", [(), pytest.param(NODES, marks=needs_ucx),
                                     pytest.param(OVER_UCX, marks=needs_ucx)])
@pytest.mark.parametrize("system", ["local", "nfs"])
def test_writes_are_in_the_file_until_they_fail(weft: Weft, system: str, options: tuple[Word, ...],
                                                seed: int) -> None:
    disturb_files(weft, system, seed=seed, revocations=9, deaths=9, options=options)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_io_on_top_of_another_passes_failures_on(weft: Weft, seed: int) -> None:
    result = disturb_files(weft, "nfs", seed=seed, revocations=9, deaths=9,
                           options=("--mca", "mca_base_component_path", STACKED / "io_tally"))
    assert "tally of" in result.stderr


def test_a_check_blames_the_program_only_for_the_file_that_it_left_open(weft: Weft) -> None:
    result = survive(weft, 12, "files", 1, 4, 4, "local", options=("--mca", "mpi_check", 1))
    findings = [line.split("mpi_check: ")[1] for line in result.stderr.splitlines()
                if "mpi_check: " in line]
    assert (result.returncode, findings) == (0, ["leaked at MPI_Finalize: 1 file"] * 8)
