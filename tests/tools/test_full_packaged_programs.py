"""With no option, packaged programs give on Weft what they give on their own library."""

import shutil
from pathlib import Path

import pytest
from conftest import Weft
from families import (INTEL_MPI, MPICH_5, OPEN_MPI_4, PEERS, WITH_COMPILERS, Family, require,
                      succeeded)
from same_answers import (INPUTS, Run, assert_prints_the_same, assert_same, assert_same_hpcc,
                          assert_same_imb, build_answers, numbers)

pytestmark = pytest.mark.parametrize("ranks", [2, 4])


@pytest.mark.parametrize("language", ["c", "mpif.h", "mpi", "mpi_f08"])
@pytest.mark.parametrize("family", WITH_COMPILERS, ids=str)
def test_a_program_built_with_each_family(weft: Weft, family: Family, language: str,
                                          ranks: int) -> None:
    assert_prints_the_same(weft, family, ranks, build_answers(weft, family, language))


def test_debians_lammps(weft: Weft, ranks: int) -> None:
    def job(run: Run) -> list[float]:
        output = run(require(Path("/usr/bin/lmp")), "-in", INPUTS / "ions.lammps")
        assert numbers(r"^Loop time .* on (\d+) procs", output) == [ranks, ranks]
        return numbers(r"^answer (.*)", output)

    assert_same(weft, OPEN_MPI_4, ranks, job)


def test_debians_gromacs(weft: Weft, ranks: int) -> None:
    serial = require(Path("/usr/bin/gmx_d"))
    succeeded(weft.run(serial, "genconf", "-f", "/usr/share/gromacs/top/spc216.gro",
                       "-nbox", 2, 1, 1, "-o", "conf.gro"))
    shutil.copy(INPUTS / "water.top", weft.scratch / "topol.top")
    succeeded(weft.run(serial, "grompp", "-f", INPUTS / "water.mdp"))

    def job(run: Run) -> list[float]:
        # On four ranks, one has the mesh to itself.
        run("gmx_mpi_d", "mdrun", "-reprod", "-npme", ranks // 4)
        log = (weft.scratch / "md.log").read_text()
        assert numbers(r"^Using (\d+) MPI processes", log) == [ranks]
        succeeded(weft.run(serial, "energy", "-dp", input="Potential Kinetic-En. Pressure\n"))
        return numbers(r"^( .*)", (weft.scratch / "energy.xvg").read_text())

    assert_same(weft, OPEN_MPI_4, ranks, job)


def test_debians_quantum_espresso(weft: Weft, ranks: int) -> None:
    def job(run: Run) -> list[float]:
        # On four ranks, two pools share the k-points.
        output = run(require(Path("/usr/bin/pw.x")), "-npool", ranks // 2, "-in",
                     INPUTS / "silicon.in")
        assert numbers(r"running on +(\d+) processor", output) == [ranks]
        assert "convergence has been achieved" in output
        return numbers(r"(?:^! +total energy|Total force) += +(\S+)", output)

    assert_same(weft, OPEN_MPI_4, ranks, job)


def test_debians_hpcc(weft: Weft, ranks: int) -> None:
    assert_same_hpcc(weft, OPEN_MPI_4, ranks)


def test_debians_h5py(weft: Weft, ranks: int) -> None:
    require(Path("/usr/lib/python3/dist-packages/h5py/_debian_h5py_mpi"))
    assert_prints_the_same(weft, OPEN_MPI_4, ranks, "/usr/bin/python3", INPUTS / "hdf5_columns.py")


@pytest.mark.parametrize("folder, script", [
    ("python_mpich", "petsc_poisson.py"), ("python_mpich", "netcdf_records.py"),
    ("fenics", "fenics_poisson.py"), ("meep", "meep_waveguide.py")])
def test_conda_forges_python_for_mpich(weft: Weft, folder: str, script: str, ranks: int) -> None:
    python = require(PEERS / folder / "bin" / "python")
    weft.environment["PATH"] += f":{python.parent}"
    assert_prints_the_same(weft, MPICH_5, ranks, python, INPUTS / script)


def test_intels_benchmarks(weft: Weft, ranks: int) -> None:
    assert_same_imb(weft, INTEL_MPI, ranks)
