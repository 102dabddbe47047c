"""Excluding a name that is borrowed from Open MPI leaves a job that works, and excluding a
component's own name removes it."""

import re

import pytest
from conftest import Weft

EVERY_ALIAS = ("--mca btl ^vader,sm,tcp --mca osc ^ucx,pt2pt --mca io ^ompio,romio321 "
               "--mca coll ^tuned,libnbc,inter,self,sm,xhc --mca pml ^ucx")


@pytest.mark.parametrize("settings, nodes", [
    ("--mca osc ^ucx --mca coll ^tuned,hcoll,han,ml --mca btl ^openib,uct,tcp", 1),
    ("--mca osc ^pt2pt --mca coll ^libnbc --mca btl ^tcp", 2),
    (EVERY_ALIAS, 2),
])
def test_all_traffic_still_arrives(weft: Weft, settings: str, nodes: int) -> None:
    result = weft.mpirun("-n", 4, "--mca", "runtime_virtual_nodes", nodes, *settings.split(),
                         weft.program("tour"))
    assert (result.stdout, result.stderr) == (f"ranks 4, nodes {nodes}, programs 1\n", "")
    assert result.returncode == 0


@pytest.mark.parametrize("listed", ["^ompio", "^romio321,romio341", "romio321", "romio314"])
def test_files_still_open(weft: Weft, listed: str) -> None:
    result = weft.mpirun("-n", 2, "--explain", "--mca", "io", listed, weft.program("traffic"),
                         "file")
    assert result.returncode == 0 and "io posix (priority 10) serves" in result.stderr


@pytest.mark.parametrize("settings, chosen", [
    ("--mca btl ^vader", "ucx"),
    ("--mca btl ^vader,ucx", "shm"),
    ("--mca btl ^vader,tcp", "shm"),
])
def test_a_last_resort_gets_only_what_no_other_can_serve(
        weft: Weft, settings: str, chosen: str) -> None:
    result = weft.mpirun("-n", 2, "--explain", *settings.split(), weft.program("tour"))
    assert result.returncode == 0, result.stderr
    assert "btl: shm is a last resort" in result.stderr
    assert set(re.findall(r"btl (\w+) \(priority \d+\) reaches", result.stderr)) == {chosen}


@pytest.mark.parametrize("framework, listed, program", [
    ("io", "^ompio,posix", ["traffic", "file"]),
    ("osc", "^rdma,ucx", ["tour"]),
    ("coll", "^tuned,basic", ["tour"]),
])
def test_an_own_name_still_removes_its_component(
        weft: Weft, framework: str, listed: str, program: list[str]) -> None:
    result = weft.mpirun("-n", 2, "--mca", "runtime_virtual_nodes", 2, "--mca", framework, listed,
                         weft.program(program[0]), *program[1:])
    assert result.returncode != 0
    assert f"excluded by {framework} = '{listed}' (command line)" in result.stderr


def test_weft_info_says_what_became_of_each_component(weft: Weft) -> None:
    settings = ("--mca", "osc", "^ucx,sm")
    told = {each["name"]: each["selection"] for each in weft.facts(*settings)["components"]
            if "selection" in each}
    assert told == {
        "rdma": "a last resort: osc = '^ucx,sm' (command line) excludes only its alias 'ucx'; "
                "'^rdma' would remove it",
        "sm": "excluded by osc = '^ucx,sm' (command line)"}
    assert f"selection: {told['rdma']}" in weft.info(*settings).stdout
    assert f"mca:osc:sm:selection:{told['sm']}" in weft.info("--parsable", *settings).stdout
