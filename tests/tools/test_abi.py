"""The adapters for other libraries' ABIs, against those libraries' own headers and exports."""

import re
from pathlib import Path

import pytest
from conftest import BUILD, SOURCE, Weft
from families import OPEN_MPI_5, QUICK, Family, require, run_on_weft, succeeded

SOURCES = Path(__file__).parent / "abi"

PUBLIC = re.compile(r"P?MPIX?_[A-Z][a-z_0-9]+|MPI_T_[a-z_]+|MPI_F(08)?_STAT\w+|OMPI_C_\w+"
                    r"|mpi_fortran_\w+|MPI_(UNWEIGHTED|WEIGHTS_EMPTY|T_PVAR_ALL_HANDLES)")
# Functions and variables, whose addresses differ, and numbers that differ between releases.
NOT_COMPARED = {"mpich": r"MPI_(\w+_FN|(SUB)?VERSION|UNWEIGHTED|WEIGHTS_EMPTY|T_PVAR_ALL_HANDLES)",
                "openmpi": r"MPI_\w+_FN"}


@pytest.fixture(params=QUICK, ids=str)
def family(request: pytest.FixtureRequest) -> Family:
    return request.param


def adapter(family: Family) -> Path:
    return next((BUILD / "lib" / f"{family.abi}-abi").glob("libmpi.so.*"))


def exports(weft: Weft, library: Path) -> dict[str, int | None]:
    """Each variable has its size."""
    rows = succeeded(weft.run("nm", "-DS", "--defined-only", require(library))).stdout
    return {row[3]: int(row[1], 16) if row[2] in "BDRV" else None
            for row in map(str.split, rows.splitlines()) if len(row) == 4}


def test_every_public_symbol_of_the_real_library_is_exported(weft: Weft, family: Family) -> None:
    real = exports(weft, family.library)
    ours = exports(weft, adapter(family))
    headers = "".join(path.read_text() for path in family.include_folder.glob("**/mpi*.h"))
    wanted = {name for name in real if PUBLIC.fullmatch(name)}
    wanted |= real.keys() & re.findall(r"struct ompi_predefined_\w+ +(\w+);", headers)
    for bindings in family.library_folder.glob(family.library.name.replace(".so", "*cxx.so")):
        wanted |= real.keys() & weft.run("nm", "-Duj", bindings).stdout.split()
    assert len(wanted) > 800
    assert wanted - ours.keys() == set()
    # Open MPI 4 made two of Fortran's blocks smaller than the statuses that they stand for.
    assert {name for name in wanted if ours[name] != real[name]} <= {
        "mpi_fortran_status_ignore_", "mpi_fortran_statuses_ignore_"}


def constants(weft: Weft, names: list[str], *flags: str | Path) -> dict[str, str]:
    """The value of each, or the object that it points at, as the compiler writes it."""
    lines = [f"const long of_{name} = (long)({name});" for name in names]
    source = weft.write("constants.c", "\n".join([
        "#include <mpi.h>", "#include <stddef.h>", "#define SIZE sizeof(MPI_Status)",
        "#define PLACE(field) offsetof(MPI_Status, field)",
        *(f"#define AT_{field} PLACE(MPI_{field})" for field in ("SOURCE", "TAG", "ERROR")),
        *lines]))
    text = succeeded(weft.run("gcc", "-S", "-w", "-o", "-", source, *flags)).stdout
    found = re.findall(r"^of_(\w+):\n\s+\.(zero|quad|xword)\s+(\S+)", text, re.MULTILINE)
    return {name: "0" if how == "zero" else value for name, how, value in found}


def test_every_constant_has_the_value_of_the_real_header(weft: Weft, family: Family) -> None:
    folder = BUILD / "generated" / "abi" / family.abi
    real = ["-I", family.include_folder, "-DOMPI_OMIT_MPI1_COMPAT_DECLS=0"]
    known = succeeded(weft.run("gcc", "-E", "-dD", require(family.include_folder / "mpi.h"), *real))
    ours = re.findall(r"^(?:#define|) +(MPI_[A-Z0-9_]+) ", (folder / "mpi.h").read_text(), re.M)
    names = sorted(name for name in set(ours) & set(re.findall(r"\w+", known.stdout))
                   if not re.fullmatch(NOT_COMPARED[family.abi], name))
    names += ["SIZE", "AT_SOURCE", "AT_TAG", "AT_ERROR"]
    theirs = constants(weft, names, *real)
    assert len(theirs) == len(names) > 280
    given = constants(weft, names, "-I", folder, "-I", SOURCE / "framework" / "bindings")
    # MPICH's header gives the null type for one that its compilers did not have.
    absent = theirs["MPI_DATATYPE_NULL"]
    assert [name for name in names if theirs[name] not in (given[name], absent)] == []


def test_open_mpi_s_handles_have_its_numbers_in_fortran(weft: Weft) -> None:
    files = [require(OPEN_MPI_5.include_folder / f"mpif{part}-handles.h") for part in ("", "-io")]
    numbers = re.findall(r"parameter \(MPI_(\w+)=(\d+)\)", "".join(map(Path.read_text, files)))
    header = (BUILD / "generated" / "abi" / "openmpi" / "mpi.h").read_text()
    kinds = dict(re.findall(r"#define MPI_(\w+) \(\(MPI_(\w+)\)ompi_", header.replace("Data", "")))
    checks = [f"MPI_{kind}_c2f(MPI_{name}) != {number} || MPI_{kind}_f2c({number}) != MPI_{name}"
              for name, number in numbers if (kind := kinds.get(name, "").title())]
    assert len(checks) == len(numbers) - 1  # MPI_CXX_COMPLEX is another name for one of them.
    wrong = " || ".join(checks)
    source = weft.write("numbers.c", f"#include <mpi.h>\nint main() {{ return {wrong}; }}")
    succeeded(weft.run("gcc", source, "-I", BUILD / "generated" / "abi" / "openmpi",
                       "-I", SOURCE / "framework" / "bindings", adapter(OPEN_MPI_5)))
    run_on_weft(weft, 1, "./a.out")


def test_handles_constants_and_callbacks_despite_a_run_path_and_in_children(
        weft: Weft, family: Family) -> None:
    program = family.compile(weft, SOURCES / "translated.c", "-no-pie",
                             f"-Wl,--disable-new-dtags,-rpath,{family.library_folder}")
    lines = run_on_weft(weft, 3, program).stdout.splitlines()
    assert sorted(lines) == ["child of 2 on Weft", "parent of 3 on Weft"]


def test_extensions_answer_or_are_refused_by_name(weft: Weft, family: Family) -> None:
    result = weft.mpirun("-n", 2, family.compile(weft, SOURCES / "extensions.c"))
    assert result.stdout.count("MPI_Send: argument 'tag' is -5") == 2, result.stderr
    name = {"mpich": "MPIX_Threadcomm_start", "openmpi": "OMPI_Comm_failure_inject"}[family.abi]
    assert re.search(f"{name}: .* extension .*MPI_ERR_UNSUPPORTED_OPERATION", result.stderr)
    assert result.returncode != 0


def test_floats_of_16_bits_are_reduced_and_keep_their_handles(weft: Weft, family: Family) -> None:
    half = "MPIX_C_FLOAT16 0x4c000246"
    expected = {
        "openmpi4": [],
        "openmpi5": ["MPIX_C_FLOAT16 0x4a", "MPIX_SHORT_FLOAT 0x4a",
                     "MPIX_C_SHORT_FLOAT_COMPLEX 0x4b", "MPIX_CXX_SHORT_FLOAT_COMPLEX 0x4c"],
        "mpich5": [half, "MPIX_BFLOAT16 0x4c00024c"]}.get(family.name, [half])
    lines = run_on_weft(weft, 3, family.compile(weft, SOURCES / "short_floats.c")).stdout
    assert sorted(lines.splitlines()) == sorted(expected * 3)


def test_the_real_cxx_bindings_run_on_top(weft: Weft, family: Family) -> None:
    if family is OPEN_MPI_5:
        assert not list(family.library_folder.glob("libmpi_cxx*"))
    else:
        program = family.compile(weft, SOURCES / "bindings.cpp")
        assert run_on_weft(weft, 3, program).stdout == "3\n" * 3


@pytest.mark.parametrize("abi", ["mpich", "openmpi"])
def test_the_manual_lists_every_extension_that_is_refused(abi: str) -> None:
    description = (SOURCE / "framework" / "bindings" / "abi" / abi / "abi.def").read_text()
    refused = "".join(re.findall(r"^lacks .*\n(?: .*\n)*", description, re.MULTILINE))
    names = set(re.findall(r"\b(?:MPIX?|OMPI)_\w+", refused))
    listed = re.findall(r"`([\w*]+)`", (SOURCE / "docs" / "abis.md").read_text())
    pattern = "|".join(name.replace("*", r"\w*") for name in listed)
    assert names and {name for name in names if not re.fullmatch(pattern, name)} == set()
