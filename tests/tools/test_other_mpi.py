"""Another MPI that Weft has not replaced, or two ABIs in one process, end the job and are named."""

import shutil
from pathlib import Path

import pytest
from conftest import Result, Weft, Word
from families import MPICH_4, OPEN_MPI_4

SOURCES = Path(__file__).parent / "other_mpi"
STEPS = SOURCES / "steps.c"
SCALAPACK = next(Path("/usr/lib").glob("*/libscalapack-openmpi.so.2.2"), None)
KEEP = "-Wl,--no-as-needed,-rpath,$ORIGIN"

needs_other_libraries = pytest.mark.skipif(
    not (SCALAPACK and shutil.which("mpicc.mpich")),
    reason="the packages of the group 'mpich' in scripts/packages are not installed")
pytestmark = needs_other_libraries
each_other = pytest.mark.parametrize("other", ["Open MPI", "MPICH"])
BUILT: dict[tuple[str | bytes, ...], bytes] = {}


def build(weft: Weft, output: str, mpi: str | None, *words: Word) -> str:
    """Runs the compiler only once for the same words and files."""
    commands: dict[str | None, list[Word]] = {
        None: ["cc", *words], "Weft": [weft.tool("mpicc"), *words],
        "MPICH": ["mpicc.mpich", *words],
        "Open MPI": ["cc", "-DFOR_OPEN_MPI", *words, "-l:libmpi.so.40"]}
    compiler, *rest = commands[mpi]
    files = [path for word in words if (path := weft.scratch / str(word)).is_file()]
    key = (output, *map(str, commands[mpi]), *(path.read_bytes() for path in files))
    if key not in BUILT:
        name = Path(output).name
        shared = ["-shared", f"-Wl,-soname,{name}"] if ".so" in name else ["-rdynamic"]
        result = weft.run(compiler, KEEP, "-fPIC", *shared, "-o", output, *rest)
        assert result.returncode == 0, result.stderr
        BUILT[key] = (weft.scratch / output).read_bytes()
    (weft.scratch / output).write_bytes(BUILT[key])
    (weft.scratch / output).chmod(0o755)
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


def reaching(weft: Weft, other: str, way: str) -> list[str]:
    """A command that prints a sum, with code that was built for `other`."""
    if way == "itself":
        return [program_for(weft, other), "sum"]
    if way == "script":
        return ["sh", "-c", f"{program_for(weft, other)} sum; true"]
    if way == "library":
        return [build(weft, "program", None, STEPS, library_for(weft, other)), "sum"]
    return [build(weft, "program", None, STEPS), "open", library_for(weft, other), "sum"]


@each_other
@pytest.mark.parametrize("way", ["itself", "script", "library", "opened"])
def test_with_abi_none_a_program_for_another_mpi(weft: Weft, other: str, way: str) -> None:
    user = "libsum.so" if way in ("library", "opened") else "./program"
    names = [user, "libmpi.so.40"] if other == "Open MPI" else []
    assert_refused(weft.mpirun("--abi", "none", "-n", 12 if way == "itself" else 2,
                               *reaching(weft, other, way)),
                   other, "leave out '--abi none'", *names)


@pytest.mark.parametrize("abi, other", [("mpich", "Open MPI"), ("openmpi", "MPICH"),
                                        ("standard", "MPICH")])
def test_one_program_of_several_is_of_another_family(weft: Weft, abi: str, other: str) -> None:
    assert_refused(weft.mpirun("--abi", abi, program_for(weft, "Weft", "good"), "sum", ":",
                               program_for(weft, other), "sum"), other, f"leave out '--abi {abi}'")


@each_other
def test_a_library_under_an_unknown_name_does_not_run_as_serial_copies(weft: Weft, other: str
                                                                       ) -> None:
    real = (OPEN_MPI_4 if other == "Open MPI" else MPICH_4).library
    unknown = real.name.replace(".so.", ".sx.")
    (weft.scratch / unknown).symlink_to(real)
    program = weft.scratch / program_for(weft, other)
    program.write_bytes(program.read_bytes().replace(real.name.encode(), unknown.encode()))
    assert_refused(weft.mpirun("-n", 2, program, "sum"), other, "whose name it knows")


def test_open_mpi_speaks_for_itself_when_a_wrapper_has_taken_the_trap(weft: Weft) -> None:
    script = f'eval "exec $PMI_FD>log"; exec {program_for(weft, "Open MPI")} sum'
    result = weft.mpirun("--abi", "none", "-n", 2, "bash", "-c", script)
    assert (result.returncode, result.stdout, (weft.scratch / "log").read_text()) == (1, "", "")
    assert "./program was built for Open MPI" in result.stderr


def test_open_mpi_stops_where_it_cannot_see_the_installation(weft: Weft) -> None:
    result = weft.mpirun("-n", 2, "env", "-u", "OMPI_MCA_mca_base_component_path", "-u", "LD_AUDIT",
                         program_for(weft, "Open MPI"), "sum")
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert "weft_mpirun_could_not_replace_this_open_mpi" in result.stderr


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


@pytest.mark.parametrize("of_program, of_library", [("MPICH", "Weft"), ("MPICH", "Open MPI")])
def test_two_abis_do_not_mix(weft: Weft, of_program: str, of_library: str) -> None:
    program = build(weft, "program", of_program, "-DUSES_MPI", STEPS, library_for(weft, of_library))
    assert_refused(weft.mpirun("-n", 3, program, "init", "sum", "finalize"),
                   f"./program was built for {of_program} and ", f"libsum.so for {of_library}")


def test_two_adapters_do_not_mix_even_in_a_program_with_no_mpi(weft: Weft) -> None:
    steps = ["open", library_for(weft, "MPICH", "libone.so"), "open", library_for(weft, "Open MPI")]
    assert_refused(weft.mpirun("-n", 3, build(weft, "program", None, STEPS), *steps, "sum"),
                   "libone.so was built for MPICH and ./libsum.so for Open MPI")


@pytest.mark.parametrize("mpi, handle, words", [
    ("Weft", "0x44000000", "(0x44000000) is foreign: it looks like MPICH's handle of some comm"),
    ("Weft", "-0x7bfffffe", "(0x84000002) is foreign: it looks like MPICH's"),
    ("Weft", "ompi_mpi_comm_world", "is foreign: it is the address of Open MPI's ompi_mpi_comm_w"),
    ("MPICH", "ompi_mpi_comm_world", "is foreign: it is the address of Open MPI's ompi_mpi_comm_w"),
    ("Open MPI", "0x44000000", "(0x44000000) is foreign: it looks like MPICH's"),
    ("Weft", "0x12345678", "(0x12345678) is no communicator")])
def test_a_foreign_handle_is_called_foreign(weft: Weft, mpi: str, handle: str, words: str) -> None:
    result = weft.mpirun(build(weft, "program", mpi, SOURCES / "foreign_handle.c"), handle)
    assert result.returncode != 0
    assert words in result.stderr and "MPI_ERR_COMM" in result.stderr


def test_libraries_that_each_find_their_own_abi_run(weft: Weft) -> None:
    steps = ["open", library_for(weft, "Weft", "libours.so"), "open", library_for(weft, "MPICH")]
    assert_sums(weft.mpirun("-n", 3, build(weft, "program", None, STEPS), *steps, "sum"), 3, 3, 3)


def test_a_profiler_and_a_library_with_mpi_in_its_name_run(weft: Weft) -> None:
    source = weft.write("profiler.c", """
        #include <mpi.h>
        int MPI_Init(int* count, char*** words) { return PMPI_Init(count, words); }""")
    program = weft_program(weft, build(weft, "libmpi.so.3", "Weft", source),
                           library_for(weft, "Weft", "libmpi_sum.so"))
    assert_sums(weft.mpirun("-n", 3, program, "init", "sum", "finalize"), 3, 3, 3)


@each_other
def test_a_program_that_never_starts_its_mpi_runs(weft: Weft, other: str) -> None:
    result = weft.mpirun("--abi=none", "-n", 2, program_for(weft, other), "run", "echo fine")
    assert (result.returncode, result.stdout, result.stderr) == (0, "fine\n" * 2, "")


def test_with_abi_none_open_mpi_runs_where_a_job_of_one_is_right(weft: Weft) -> None:
    program = program_for(weft, "Open MPI")
    assert_sums(weft.mpirun("--abi=none", "-n", 1, program, "sum"), 1)
    assert_sums(weft.mpirun("--abi=none", "-n", 2, weft_program(weft), "init", "run",
                            f"{program} sum", "finalize"), 1, 1)
