"""Code that was built for Open MPI or MPICH ends the job, and is named, however it got there."""

import shutil
from pathlib import Path

import pytest
from conftest import Result, Weft, Word

SOURCES = Path(__file__).parent / "other_mpi"
STEPS = SOURCES / "steps.c"
SCALAPACK = next(Path("/usr/lib").glob("*/libscalapack-openmpi.so.2.2"), None)
KEEP = "-Wl,--no-as-needed,-rpath,$ORIGIN"

needs_other_libraries = pytest.mark.skipif(
    not (SCALAPACK and shutil.which("mpicc.mpich")),
    reason="the packages of the group 'mpich' in scripts/packages are not installed")
pytestmark = needs_other_libraries
each_other = pytest.mark.parametrize("other", ["Open MPI", "MPICH"])


def build(weft: Weft, output: str, mpi: str | None, *words: Word) -> str:
    commands: dict[str | None, list[Word]] = {
        None: ["cc", *words], "Weft": [weft.tool("mpicc"), *words],
        "MPICH": ["mpicc.mpich", *words],
        "Open MPI": ["cc", "-DFOR_OPEN_MPI", *words, "-l:libmpi.so.40"]}
    compiler, *rest = commands[mpi]
    shared = ["-shared", f"-Wl,-soname,{output}"] if ".so" in output else ["-rdynamic"]
    result = weft.run(compiler, KEEP, "-fPIC", *shared, "-o", output, *rest)
    assert result.returncode == 0, result.stderr
    # An Open MPI that runs is to start no daemon, and open no port.
    weft.environment.update(OMPI_MCA_ess_singleton_isolated="1", OMPI_MCA_btl="self",
                            OMPI_MCA_pml="ob1")
    return f"./{output}"


def library_for(weft: Weft, mpi: str, name: str = "libsum.so") -> str:
    return build(weft, name, mpi, SOURCES / "sum.c")


def program_for(weft: Weft, mpi: str, name: str = "program") -> str:
    return build(weft, name, mpi, STEPS, SOURCES / "sum.c")


def weft_program(weft: Weft, *words: Word) -> str:
    return build(weft, "on_weft", "Weft", "-DUSES_MPI", STEPS, *words)


def assert_refused(result: Result, *names: str) -> None:
    assert (result.returncode, result.stdout) == (1, ""), result.stderr
    [line] = result.stderr.splitlines()
    assert all(name in line for name in names), line


def assert_sums(result: Result, *sums: int) -> None:
    assert (result.returncode, result.stderr) == (0, "")
    assert sorted(result.stdout.splitlines()) == [f"sum {one}" for one in sums]


@each_other
@pytest.mark.parametrize("way", ["itself", "script", "library", "opened"])
def test_a_program_for_another_mpi(weft: Weft, other: str, way: str) -> None:
    if way == "itself":
        command = [program_for(weft, other), "sum"]
    elif way == "script":
        command = ["sh", "-c", f"{program_for(weft, other)} sum; true"]
    elif way == "library":
        command = [build(weft, "program", None, STEPS, library_for(weft, other)), "sum"]
    else:
        command = [build(weft, "program", None, STEPS), "open", library_for(weft, other), "sum"]
    user = "libsum.so" if way in ("library", "opened") else "./program"
    names = [user, "libmpi.so.40"] if other == "Open MPI" else ["--abi mpich"]
    assert_refused(weft.mpirun("--abi", "none", "-n", 12, *command), other, *names)


def test_one_program_of_several_is_for_open_mpi(weft: Weft) -> None:
    assert_refused(weft.mpirun(program_for(weft, "Weft", "good"), "sum", ":",
                               program_for(weft, "Open MPI"), "sum"), "./program", "Open MPI")


def test_open_mpi_speaks_for_itself_when_a_wrapper_has_taken_the_trap(weft: Weft) -> None:
    script = f'eval "exec $PMI_FD>log"; exec {program_for(weft, "Open MPI")} sum'
    result = weft.mpirun("-n", 2, "bash", "-c", script)
    assert (result.returncode, result.stdout, (weft.scratch / "log").read_text()) == (1, "", "")
    assert "./program was built for Open MPI" in result.stderr


def test_open_mpi_stops_where_it_cannot_see_the_installation(weft: Weft) -> None:
    result = weft.mpirun("-n", 2, "env", "-u", "OMPI_MCA_mca_base_component_path",
                         program_for(weft, "Open MPI"), "sum")
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert "weft_mpirun_cannot_run_programs_built_for_open_mpi" in result.stderr


@each_other
@pytest.mark.parametrize("steps", [
    "init sum finalize", "sum", "open ./libsum.so init sum finalize",
    "init open ./libsum.so sum finalize", "init open ./libsum.so finalize"])
def test_a_library_for_another_mpi_beside_weft(weft: Weft, other: str, steps: str) -> None:
    library = library_for(weft, other)
    program = weft_program(weft, *[library] * ("open" not in steps))
    assert_refused(weft.mpirun("-n", 3, program, *steps.split()), "libsum.so", other)
    assert_refused(weft.run(program, *steps.split()), "libsum.so", other)


@each_other
def test_a_library_that_reaches_its_own_mpi_beside_weft(weft: Weft, other: str) -> None:
    assert_refused(weft.mpirun("--abi=none", "-n", 3, weft_program(weft), "init", "open_apart",
                               library_for(weft, other), "sum", "finalize"), other)


def test_debians_scalapack_is_named(weft: Weft) -> None:
    assert_refused(weft.mpirun("-n", 3, weft_program(weft, str(SCALAPACK)), "init", "finalize"),
                   "libscalapack-openmpi.so.2.2 was built for Open MPI")


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_an_unknown_mpi_is_known_by_its_name(weft: Weft, style: str) -> None:
    source = weft.write("unknown.c", "int MPI_Init(void) { return 0; }")
    unknown = build(weft, "libmpi.so.7", None, source, f"-Wl,--hash-style={style}")
    assert_refused(weft.mpirun("-n", 2, weft_program(weft), "open", unknown, "init", "finalize"),
                   "libmpi.so.7")


@pytest.mark.parametrize("of_program, of_library", [("Weft", "MPICH"), ("MPICH", "Weft")])
def test_the_two_abis_do_not_mix(weft: Weft, of_program: str, of_library: str) -> None:
    program = build(weft, "program", of_program, "-DUSES_MPI", STEPS, library_for(weft, of_library))
    assert_refused(weft.mpirun("--abi", "mpich", "-n", 3, program, "init", "sum", "finalize"),
                   "libsum.so", "./program", "MPICH")


def test_libraries_that_each_find_their_own_abi_run(weft: Weft) -> None:
    steps = ["open", library_for(weft, "Weft", "libours.so"), "open", library_for(weft, "MPICH")]
    assert_sums(weft.mpirun("--abi", "mpich", "-n", 3, build(weft, "program", None, STEPS), *steps,
                            "sum"), 3, 3, 3)


def test_a_profiler_and_a_library_with_mpi_in_its_name_run(weft: Weft) -> None:
    source = weft.write("profiler.c", """
        #include <mpi.h>
        int MPI_Init(int* count, char*** words) { return PMPI_Init(count, words); }""")
    program = weft_program(weft, build(weft, "libmpi.so.0", "Weft", source),
                           library_for(weft, "Weft", "libmpi_sum.so"))
    assert_sums(weft.mpirun("-n", 3, program, "init", "sum", "finalize"), 3, 3, 3)


@each_other
def test_a_program_that_never_starts_its_mpi_runs(weft: Weft, other: str) -> None:
    result = weft.mpirun("-n", 2, program_for(weft, other), "run", "echo fine")
    assert (result.returncode, result.stdout, result.stderr) == (0, "fine\n" * 2, "")


def test_open_mpi_runs_where_a_job_of_one_is_right(weft: Weft) -> None:
    program = program_for(weft, "Open MPI")
    assert_sums(weft.mpirun("-n", 1, program, "sum"), 1)
    assert_sums(weft.mpirun("-n", 2, weft_program(weft), "init", "run", f"{program} sum",
                            "finalize"), 1, 1)
    untrapped = ["env", "-u", "OMPI_MCA_memchecker", "-u", "OMPI_MCA_mca_base_component_path"]
    assert_sums(weft.mpirun("-n", 2, *untrapped, program, "sum"), 1, 1)
