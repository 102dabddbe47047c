"""The components of release 1.0.0, built from its sources, under today's core."""

import subprocess
from pathlib import Path

import pytest
from conftest import SOURCE, Weft, needs_ucx

RELEASE = "f1a62d6"
NAMES = {"btl_shm", "btl_ucx", "coll_basic", "coll_shm", "dpm_socket", "dt_engine", "io_posix",
         "osc_rdma", "osc_sm"}
pytestmark = needs_ucx


@pytest.fixture(scope="module")
def released(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("release")
    archive = subprocess.run(["git", "-C", SOURCE, "archive", RELEASE], capture_output=True)
    if archive.returncode != 0:
        pytest.skip("the sources have no history")
    subprocess.run(["tar", "x"], input=archive.stdout, cwd=folder, check=True)
    for command in (["cmake", "-B", "build", "-DBUILD_TESTING=OFF", "-DCMAKE_BUILD_TYPE=Plain"],
                    ["cmake", "--build", "build", "--target", *(f"mca_{name}" for name in NAMES)]):
        subprocess.run(command, cwd=folder, check=True, timeout=1200)
    return folder / "build" / "lib" / "weft"


@pytest.mark.parametrize("nodes", [1, 2])
def test_every_framework_works_on_them(weft: Weft, released: Path, nodes: int) -> None:
    weft.environment.update(WEFT_MCA_mca_base_component_path=str(released),
                            WEFT_MCA_runtime_virtual_nodes=str(nodes))
    assert {f"{each['framework']}_{each['name']}" for each in weft.facts()["components"]
            if each["version"]["mca"] == "1.0.0"} == NAMES
    tour = weft.mpirun("-n", 4, weft.program("tour"))
    assert (tour.stdout, tour.stderr) == (f"ranks 4, nodes {nodes}, programs 1\n", "")
    files = weft.mpirun("-n", 4, weft.program("interleave"))
    assert (files.returncode, files.stderr) == (0, "")
    family = weft.mpirun("-n", 1, weft.program("family"), "merge")
    assert sorted(family.stdout.splitlines()) == ["child of 2", "parent of 2"], family.stderr
