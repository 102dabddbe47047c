"""Binding, and machines that are odd or short of something."""

import os

import pytest
from conftest import Weft

CPUS = sorted(os.sched_getaffinity(0))
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="there is only one CPU")


def masks(weft: Weft, *command: str | int, **options: object) -> list[list[int]]:
    """Each rank's CPUs, which MPI_Init must not change."""
    words = [weft.tool("mpirun") if word == "mpirun" else word for word in command]
    result = weft.run(*words, weft.program("steps"), "cpus", "init", "cpus", "finalize", **options)
    assert result.returncode == 0, result.stderr
    lines = sorted(result.stdout.splitlines(), key=lambda line: int(line.split(":")[0]))
    assert lines[0::2] == lines[1::2]
    return [[int(cpu) for cpu in line.split()[1:]] for line in lines[0::2]]


@needs_two_cpus
def test_ranks_that_fit_get_equal_shares(weft: Weft) -> None:
    first, second = masks(weft, "mpirun", "--use-hwthread-cpus", "-n", 2)
    assert len(first) == len(second) == len(CPUS) // 2
    assert not set(first) & set(second)


@needs_two_cpus
def test_lone_and_crowded_ranks_are_left_to_the_scheduler(weft: Weft) -> None:
    assert masks(weft, "mpirun", "-n", 1) == [CPUS]
    assert masks(weft, "mpirun", "-n", 2, "--bind-to", "none") == [CPUS] * 2
    two = f"{CPUS[0]},{CPUS[1]}"
    assert masks(weft, "mpirun", "--cpu-set", two, "-n", 3) == [CPUS[:2]] * 3


@pytest.mark.parametrize("options", ["-n 2", "-n 2 --bind-to core:overload-allowed",
                                     "-n 1 -bind-to socket", ""])
def test_ranks_stay_inside_the_launchers_mask(weft: Weft, options: str) -> None:
    found = masks(weft, "taskset", "-c", CPUS[-1], "mpirun", *options.split())
    assert found == [CPUS[-1:]] * (2 if "-n 2" in options else 1)


def test_bindings_are_reported_and_explained(weft: Weft) -> None:
    options = ["--cpu-set", CPUS[0], "--bind-to", "hwthread", "-n", 1, "true"]
    for option in ("--report-bindings", "--explain"):
        assert f"rank 0 is bound to CPUs {CPUS[0]}\n" in weft.mpirun(option, *options).stderr


@pytest.mark.parametrize(
    "variables",
    [
        {"HWLOC_FSROOT": "empty"},
        {"HWLOC_XMLFILE": "broken.xml"},
        {"HWLOC_SYNTHETIC": "package:16 core:64 pu:1"},
        {"HWLOC_SYNTHETIC": "package:16 core:64 pu:1", "HWLOC_THISSYSTEM": "1"},
        {"HWLOC_COMPONENTS": "stop"},
    ],
)
def test_a_job_runs_whatever_hwloc_makes_of_the_machine(
    weft: Weft, variables: dict[str, str]
) -> None:
    (weft.scratch / "empty").mkdir()
    (weft.scratch / "broken.xml").write_text('<?xml version="1.0"?>\n<topology><object type="Ma')
    assert len(masks(weft, "mpirun", "-n", 2, env=variables)) == 2
    assert 1 <= len(weft.mpirun("echo", env=variables).stdout) <= len(CPUS)


def test_a_host_name_that_does_not_resolve(weft: Weft) -> None:
    isolate = ["unshare", "--map-root-user", "--uts", "--net", "sh", "-c"]
    prepare = "ip link set lo up && hostname no-such-host.invalid"
    if weft.run(*isolate, prepare).returncode != 0:
        pytest.skip("namespaces cannot be made here")
    command = [weft.tool("mpirun"), "-H", "no-such-host:2", weft.program("steps")]
    result = weft.run(
        *isolate, f'{prepare} && LD_DEBUG=files "$@"', "sh", *command, "init", "finalize"
    )
    assert result.returncode == 0
    assert "libpmix" in result.stderr and "libnss_" not in result.stderr


def test_too_few_descriptors_are_refused_before_any_rank_starts(weft: Weft) -> None:
    result = weft.run("prlimit", "--nofile=64", weft.tool("mpirun"), "-n", 50, "echo")
    assert (result.returncode, result.stdout) == (1, "")
    assert "the limit is 64; raise 'ulimit -Hn'" in result.stderr


def test_a_low_soft_limit_binds_the_ranks_but_not_mpirun(weft: Weft) -> None:
    command = [weft.tool("mpirun"), "-n", 30, "sh", "-c", "ulimit -n"]
    assert weft.run("prlimit", "--nofile=40:256", *command).stdout == "40\n" * 30
