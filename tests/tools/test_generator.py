"""The generator of the bindings, run on small tables."""

import sys
from pathlib import Path

import pytest
from binding_table import BINDINGS
from conftest import Result, Weft


def generate(weft: Weft, **tables: str) -> Result:
    folder = weft.scratch / "table"
    folder.mkdir(exist_ok=True)
    for name, text in {"constants": 'int "Ranks" ROOT=-4', "callbacks": "", **tables}.items():
        (folder / f"{name}.def").write_bytes(text.encode())
    output = weft.scratch / "out"
    return weft.run(sys.executable, "-B", "-m", "generator", folder, output, output, cwd=BINDINGS)


def written(weft: Weft, name: str) -> str:
    return (weft.scratch / "out" / name).read_text()


def test_one_entry_gives_both_forms_and_one_meaning(weft: Weft) -> None:
    generate(weft, a="Spread(data buf, count, datatype, displacement at[*], out count n, comm)")
    for start, count, displacement in (("MPI_Spread", "int", "int"),
                                       ("PMPI_Spread_c", "MPI_Count", "MPI_Aint")):
        assert (f"int {start}(const void* buf, {count} count, MPI_Datatype datatype, "
                f"const {displacement} at[], {count}* n, MPI_Comm comm);") in written(weft, "mpi.h")
    meaning = "void spread(const Buffer& buf, CountArray at, Count& n, Communicator& comm);"
    assert written(weft, "calls/a.hpp").count("void spread(") == 1
    assert meaning in written(weft, "calls/a.hpp")


def test_an_extension_stays_out_of_the_standard_header(weft: Weft) -> None:
    generate(weft, constants='int "Ranks" ROOT=-4\nextension int "Classes" ERR_ODD=101',
             a="First(comm)\nextension Second(comm)")
    assert "Second" not in written(weft, "mpi.h") and "ODD" not in written(weft, "mpi.h")
    extensions = written(weft, "mpi-ext.h").splitlines()
    assert {"int MPIX_Second(MPI_Comm comm);", "int PMPIX_Second(MPI_Comm comm);",
            "#define MPIX_ERR_ODD 101"} <= set(extensions)
    assert not any("First" in line or "ROOT" in line for line in extensions)


def test_an_unsupported_function_is_listed_and_needs_no_header(weft: Weft) -> None:
    generate(weft, a="unsupported collective Meet(comm)", b="Built(comm)")
    assert written(weft, "unsupported_functions.hpp").split('"')[1::2] == [
        "MPI_Imeet", "MPI_Meet", "MPI_Meet_init"]
    assert "communicator.hpp" not in written(weft, "symbols/a.cpp")
    assert "communicator.hpp" in written(weft, "symbols/b.cpp")


def test_a_quick_call_takes_the_gate_only_to_refuse_an_argument(weft: Weft) -> None:
    generate(weft, a="quick Ask(comm, out int answer)")
    checked, quick = written(weft, "symbols/a.cpp").split(" int PMPI_Ask(")
    assert "Inside" in checked and "Inside" not in quick
    assert "calls::ask(comm_, *answer);" in quick
    assert "if (!mpi_running || comm_found == nullptr || answer == nullptr)" in quick


def test_only_files_that_change_are_rewritten(weft: Weft) -> None:
    def times() -> dict[Path, int]:
        return {path: path.stat().st_mtime_ns for path in (weft.scratch / "out").rglob("*.*")}

    generate(weft, a="First(comm)", b="Second(int n)")
    before = times()
    generate(weft, a="First(comm)", b="Second(natural n)")
    assert [path.name for path, time in times().items() if time != before[path]] == ["b.cpp"]


def test_a_table_saved_on_windows_reads_the_same(weft: Weft) -> None:
    generate(weft, a="First(comm, int n)")
    clean = written(weft, "symbols/a.cpp")
    assert generate(weft, a="\ufeffFirst(comm,  # a remark\r\n\tint n)\r\n").returncode == 0
    assert written(weft, "symbols/a.cpp") == clean


@pytest.mark.parametrize("entry, complaint", [
    ("Second(com)", "unknown kind 'com'"),
    ("Second(comm", "cannot read 'Second(comm'"),
    ("unsuported Second(comm)", "unknown flag 'unsuported'"),
    ("First(win)", "First is already in the table"),
    ("Second(@Third)", "@Third names no earlier entry"),
    ("Second(comm, comm)", "two parameters are called comm"),
    ("Second(int a[n])", "the length of a names no parameter"),
    ("Second(data buf, datatype)", "needs a count and a datatype"),
    ("Second(tag | PROC_NULL)", "cannot allow PROC_NULL"),
    ("quick Second(natural n)", "a quick call cannot have the parameter n"),
    ("Second(rank)", "no communicator or window"),
])
def test_a_mistake_is_reported_with_its_line(weft: Weft, entry: str, complaint: str) -> None:
    result = generate(weft, a=f"First(comm)\n\n{entry}\n")
    assert result.returncode == 1
    assert "a.def:3: " in result.stderr and complaint in result.stderr
