"""What every component may have: its rank's place, counters, and tags of its own."""

import os
import re
from typing import Any

from conftest import SAMPLES, Weft

PATH = "WEFT_MCA_mca_base_component_path"
CENSUS = SAMPLES / "coll_census"
RELAY = SAMPLES / "coll_relay"
OWN_TAGS = 1 << 23


def census(weft: Weft, *command: Any) -> list[dict[str, str]]:
    result = weft.mpirun(*command, weft.program("one_barrier"), env={PATH: CENSUS})
    assert result.returncode == 0, result.stderr
    line = (r"census: rank \d+: node (?P<node>\w+), local rank (?P<local>\d+) of (?P<of>\d+), "
            r"package (?P<package>\S+), .* core (?P<core>\S+), CPUs (?P<cpus>\S+)")
    return [found.groupdict() for found in re.finditer(line, result.stderr)]


def test_each_rank_knows_its_node_and_its_place_there(weft: Weft) -> None:
    # The census would report from coll_hierarchy's levels too.
    ranks = census(weft, "-n", 11, "--mca", "runtime_virtual_nodes", 3,
                   "--mca", "coll", "^hierarchy")
    assert [(int(each["local"]), int(each["of"])) for each in ranks] == [
        (rank // 3, len(range(rank % 3, 11, 3))) for rank in range(11)]
    nodes = [each["node"] for each in ranks]
    assert len(set(nodes)) == 3 and nodes == (nodes[:3] * 4)[:11]


def test_the_binding_is_what_the_system_enforces(weft: Weft) -> None:
    cpus = sorted(os.sched_getaffinity(0))
    [free] = census(weft, "-n", 1, "--bind-to", "none")
    [bound] = census(weft, "-n", 1, "--bind-to", "none", "taskset", "-c", cpus[-1])
    assert (free["cpus"], bound["cpus"]) == (",".join(map(str, cpus)), str(cpus[-1]))
    assert int(bound["core"]) >= 0 and int(bound["package"]) >= 0
    assert free["core"] in ("-1", bound["core"])


def test_a_components_counters_are_performance_variables(weft: Weft) -> None:
    names = [f"coll_census_{name}" for name in ("calls", "broadcast_bytes", "communicators")]
    result = weft.mpirun("-n", 3, "--mca", "coll", "basic,census", weft.program("counters"), *names,
                         env={PATH: CENSUS})
    calls, amount, level = result.stdout.splitlines()
    assert (calls, amount) == ("counter 21 21", "aggregate 100 100")
    kind, before, after = level.split()
    assert (kind, int(before) - int(after)) == ("level", 1)


def test_coll_shm_counts_the_communicators_that_get_memory_and_those_that_do_not(
        weft: Weft) -> None:
    command = [weft.program("counters"), "coll_shm_communicators", "coll_shm_failed_attempts"]
    assert weft.mpirun("-n", 2, *command).stdout == "counter 1 1\ncounter 0 0\n"
    starved = weft.mpirun("-n", 2, "--mca", "coll_shm_max_communicators", 0, *command)
    assert starved.stdout == "counter 0 0\ncounter 1 1\n"


def tag_ranges(weft: Weft) -> dict[str, int]:
    return {each["name"]: each["value"] for each in weft.facts()["parameters"]
            if each["name"].endswith("_tag_range")}


def test_tags_are_negative_and_do_not_depend_on_what_else_is_installed(weft: Weft) -> None:
    def first_tags(path: str) -> list[str]:
        result = weft.mpirun("-n", 2, "--mca", "coll_sample_flag", 1, weft.program("one_barrier"),
                             env={PATH: path})
        return re.findall(r"sample has the tags from (\S+)", result.stdout)

    weft.environment[PATH] = f"{CENSUS}:{RELAY}:{SAMPLES / 'sound'}"
    ranges = tag_ranges(weft)
    assert len(set(ranges.values())) == len(ranges) >= 5
    first = -2**31 + ranges["coll_sample_tag_range"] * OWN_TAGS
    assert first_tags(str(SAMPLES / "sound")) == first_tags(weft.environment[PATH])
    assert first_tags(str(SAMPLES / "sound")) == [str(first)] * 2 and first + OWN_TAGS < -2


def test_a_clash_of_tags_is_refused_by_name(weft: Weft) -> None:
    weft.environment[PATH] = f"{CENSUS}:{RELAY}"
    taken = tag_ranges(weft)["coll_census_tag_range"]
    result = weft.mpirun("-n", 2, "--explain", "--mca", "coll_relay_tag_range", taken,
                         "--mca", "coll_base_verbose", 2, weft.program("one_barrier"))
    assert result.returncode == 0 and "relay runs" not in result.stderr
    assert f"coll census has its range of tags, {taken}; set coll_relay_tag_range" in result.stderr


def test_three_components_send_on_one_communicator(weft: Weft) -> None:
    result = weft.mpirun("-n", 5, "--mca", "coll", "^shm", "--mca", "coll_base_verbose", 2,
                         weft.program("tour"), env={PATH: f"{CENSUS}:{RELAY}"})
    assert (result.stdout, result.returncode) == ("ranks 5, nodes 1, programs 1\n", 0)
    assert "census: rank 4" in result.stderr and "relay runs" in result.stderr
