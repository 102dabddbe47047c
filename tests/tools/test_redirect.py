"""With no option, the dynamic loader takes Weft for any family's library, and upsets nothing else.

The real libraries would end these jobs, so a sum over several ranks shows that Weft has run.
"""

import shutil
import sys
from pathlib import Path

import pytest
from conftest import Changes, Weft, Word
from families import DEBIAN_LIBRARIES, MPICH_4, OPEN_MPI_4, QUICK, Family
from test_other_mpi import (SOURCES, STEPS, assert_refused, assert_sums, build, each_other,
                            needs_other_libraries, program_for, reaching, weft_program)

pytestmark = needs_other_libraries
MPICH = "mpich-abi/libmpi.so.12"
OPEN_MPI = "openmpi-abi/libmpi.so.40"
STANDARD = "libmpi_abi.so.1"


def files_for(weft: Weft, *names: str, options: str = "", env: Changes | None = None) -> list[str]:
    """What one process gets for each name in turn. Weft's are given from its folder lib."""
    steps = [word for name in names for word in ("which", name)]
    result = weft.mpirun("-n", 1, *options.split(), build(weft, "program", None, STEPS), *steps,
                         env=env)
    assert (result.returncode, result.stderr) == (0, "")
    return [line.removeprefix(f"{weft.prefix}/lib/") for line in result.stdout.splitlines()]


def install(weft: Weft, file: str, link: str | None = None) -> Path:
    """Makes a stand-in for another MPI's library, in the folder `other`."""
    folder = weft.scratch / "other"
    folder.mkdir(exist_ok=True)
    build(weft, "libstand_in.so", None, SOURCES / "stand_in.c")
    shutil.move(weft.scratch / "libstand_in.so", folder / file)
    if link:
        (folder / link).symlink_to(file)
    return folder


@each_other
@pytest.mark.parametrize("way", ["itself", "script", "library", "opened"])
def test_a_program_for_another_mpi_runs(weft: Weft, other: str, way: str) -> None:
    ranks = 12 if way == "itself" else 2
    assert_sums(weft.mpirun("-n", ranks, *reaching(weft, other, way)), *[ranks] * ranks)


def test_programs_of_three_abis_make_one_job_and_each_is_explained(weft: Weft) -> None:
    programs = {"Weft": "standard", "MPICH": "mpich", "Open MPI": "openmpi"}
    words = [word for mpi, abi in programs.items()
             for word in (":", "-n", 2, program_for(weft, mpi, abi), "sum")]
    result = weft.mpirun("--explain", *words[1:])
    assert (result.returncode, result.stdout) == (0, "sum 6\n" * 6)
    assert sorted(line.split(" abi: ")[1] for line in result.stderr.splitlines()
                  if " abi: " in line) == [
        f"./{abi} uses the ABI '{abi}', through {weft.prefix}/lib/{file}"
        for abi, file in [("mpich", MPICH), ("openmpi", OPEN_MPI), ("standard", STANDARD)]]


@each_other
def test_neither_search_paths_nor_wrappers_lose_weft(weft: Weft, other: str) -> None:
    program = build(weft, "program", other, STEPS, SOURCES / "sum.c",
                    f"-Wl,--disable-new-dtags,-rpath,{DEBIAN_LIBRARIES}")
    python = [sys.executable, "-S", "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]
    assert_sums(weft.mpirun("-n", 2, "-x", f"LD_LIBRARY_PATH={DEBIAN_LIBRARIES}", "env", "bash",
                            "-c", '"$@"; true', "bash", *python, program, "sum"), 2, 2)


@pytest.mark.parametrize("names, ours", [
    ("libmpi.so.12 libmpi.so.0 libmpich.so.12 libmpich.so libmpi.so.12.6.2 libmpifort.so.0 "
     "libmpifort.so.12 libmpichfort.so.12 libmpi.so", MPICH),
    (f"{DEBIAN_LIBRARIES}/libmpi.so.40 libmpi.so.40 libmpi_mpifh-gfortran.so.40 "
     "libmpi_usempif08.so.40 libmpi.so", OPEN_MPI),
    ("libmpi_abi.so.1 libmpi_abi.so libmpi.so", STANDARD)], ids=["mpich", "openmpi", "standard"])
def test_every_name_of_a_family_leads_to_one_library(weft: Weft, names: str, ours: str) -> None:
    assert files_for(weft, *names.split()) == [ours] * len(names.split())


@pytest.mark.parametrize("file, ours", [("libmpi.so.12.6.2", MPICH), ("libmpi.so.40.1", OPEN_MPI),
                                        ("libmpi_abi.so.1", STANDARD), ("libmpi.so.20", None)])
def test_a_bare_libmpi_is_what_its_link_says(weft: Weft, file: str, ours: str | None) -> None:
    folder = install(weft, file, "libmpi.so")
    expected = [ours or f"{folder}/libmpi.so"]
    assert files_for(weft, f"{folder}/libmpi.so") == expected
    assert files_for(weft, "libmpi.so", env={"LD_LIBRARY_PATH": f"/absent:{folder}"}) == expected
    assert files_for(weft, f"{folder}/libmpi.so", options="--abi mpich") == [MPICH]


def test_a_search_for_the_installed_family_finds_only_that(weft: Weft) -> None:
    folder = install(weft, "libmpi.so.40")
    paths = [f"{folder}/libmpi.so{number}" for number in ("", ".12", ".40")]
    assert files_for(weft, *paths, "libmpi.so.0") == ["none", "none", OPEN_MPI, "none"]


def test_only_a_foreign_library_for_the_standard_abi_is_replaced(weft: Weft) -> None:
    folder = install(weft, STANDARD)
    assert files_for(weft, STANDARD, env={"LD_LIBRARY_PATH": folder}) == [STANDARD]
    (folder / "weft").mkdir()
    assert files_for(weft, STANDARD, env={"LD_LIBRARY_PATH": folder}) == [f"{folder}/{STANDARD}"]


def test_a_rank_may_run_a_serial_tool_of_any_family(weft: Weft) -> None:
    tools = f"{program_for(weft, 'MPICH', 'one')} sum && {program_for(weft, 'Open MPI')} sum"
    assert_sums(weft.mpirun("-n", 2, weft_program(weft), "init", "run", tools, "finalize"),
                1, 1, 1, 1)


@each_other
def test_spawned_children_get_their_adapter(weft: Weft, other: str) -> None:
    parent = [weft_program(weft), "init", "spawn", program_for(weft, other), "finalize"]
    assert_sums(weft.mpirun("-n", 1, *parent), 2, 2)
    assert_sums(weft.run(*parent), 2, 2)


@pytest.mark.parametrize("family", QUICK, ids=str)
def test_another_launcher_in_a_rank_gets_its_own_library(weft: Weft, family: Family) -> None:
    program = family.compile(weft, STEPS, SOURCES / "sum.c", "-rdynamic")
    result = weft.mpirun("-n", 1, *family.launcher(2), program, "sum", "which", family.library.name,
                         env=family.variables)
    files = {Path(line).resolve() for line in result.stdout.splitlines() if line != "sum 2"}
    assert (result.stdout.count("sum 2\n"), files) == (2, {family.library.resolve()}), result.stderr


def test_srun_in_a_rank_has_nothing_of_the_job_to_pass_on(weft: Weft) -> None:
    srun = shutil.copy("/usr/bin/env", weft.scratch / "srun")
    before = weft.run(srun).stdout.splitlines()
    added = set(weft.mpirun("-n", 2, srun).stdout.splitlines()) - set(before)
    assert {line for line in added if line.startswith(("LD_", "PMI", "OMPI_", "MV", "MPI", "WEFT"))
            } == {"OMPI_MCA_mca_base_component_path=SYSTEM_DEFAULT:USER_DEFAULT"}


def test_the_redirect_of_release_1_0_serves_with_no_mpirun(weft: Weft) -> None:
    srun = shutil.copy("/usr/bin/env", weft.scratch / "srun")
    result = weft.run(srun, program_for(weft, "MPICH"), "which", "libmpi.so",
                      env={"LD_AUDIT": f"{weft.prefix}/lib/mpich-abi/redirect.so"})
    assert result.stdout == f"{weft.prefix}/lib/{MPICH}\n"


@pytest.mark.parametrize("options, expected", [
    ("", "any ./libaudit.so"), ("-x LD_AUDIT", "any ./libaudit.so"), ("-x LD_AUDIT=", "any"),
    ("-env LD_AUDIT ././libaudit.so", "any ././libaudit.so"), ("--abi none", "./libaudit.so"),
    ("--abi mpich MPIRUN -n 1", "any ./libaudit.so"), ("MPIRUN -n 1 --abi none", "./libaudit.so"),
    ("MPIRUN -n 1 --abi openmpi", "openmpi ./libaudit.so")])
def test_the_users_own_auditor_stays(weft: Weft, options: str, expected: str) -> None:
    auditor = build(weft, "libaudit.so", None, SOURCES / "stand_in.c")
    words = options.replace("MPIRUN", str(weft.tool("mpirun"))).split()
    result = weft.mpirun("-n", 1, *words, "printenv", "LD_AUDIT", env={"LD_AUDIT": auditor})
    assert (result.stdout.strip().split(":"), result.stderr) == (
        [one if "/" in one else f"{weft.prefix}/lib/{one}-abi/redirect.so"
         for one in expected.split()], "")


@pytest.mark.parametrize("library", ["-DFIXED", "-DEXPORTED", "-DALIGNED", "-DALLOCATOR"])
def test_thread_storage_that_an_auditor_would_break(weft: Weft, library: str) -> None:
    """Each fails under an auditor that does nothing. The program finds its own tunables."""
    storage: list[Word] = [SOURCES / "thread_storage.c", library]
    program = build(weft, "program", "MPICH", STEPS, SOURCES / "sum.c", *storage, "-DPROGRAM",
                    build(weft, "libstorage.so", None, *storage))
    auditor = build(weft, "libaudit.so", None, SOURCES / "stand_in.c")
    assert weft.run(program, env={"LD_AUDIT": auditor}).returncode != 0
    tunables = "glibc.rtld.optional_static_tls=0x400"
    result = weft.mpirun("-n", 2, "-x", f"GLIBC_TUNABLES={tunables}", program, "sum", "run",
                         "printenv GLIBC_TUNABLES")
    assert sorted(result.stdout.splitlines()) == [tunables] * 2 + ["sum 2"] * 2, result.stderr


@pytest.mark.parametrize("library", ["-DFIXED", "-DALLOCATOR"])
def test_a_second_start_looks_like_the_first(weft: Weft, library: str) -> None:
    storage: list[Word] = [SOURCES / "thread_storage.c", library]
    program = build(weft, "named", None, STEPS, build(weft, "libstorage.so", None, *storage))
    (weft.scratch / "link").symlink_to(program)
    weft.write("script", f"#!{weft.scratch}/named start\n")
    (weft.scratch / "script").chmod(0o755)
    loader = next(DEBIAN_LIBRARIES.glob("ld-linux*"))
    commands = ["bash", "-c", f"""set -e; ./script ./script ''; ./link start '' ./link
        {loader} --argv0 other ./named start ''; GLIBC_TUNABLES= ./named start
        cp named gone; exec 7<gone; rm gone; /proc/self/fd/7 start"""]
    expected = weft.run(*commands).stdout
    assert len(expected.splitlines()) == 5
    result = weft.mpirun("-n", 1, *commands)
    assert (result.stdout, result.stderr) == (expected, "")


@each_other
def test_a_malloc_wrapper_and_a_dt_rpath_do_not_lose_weft(weft: Weft, other: str) -> None:
    """The wrapper costs the redirect. A library that is opened later needs the message's advice."""
    family, ours = (OPEN_MPI_4, OPEN_MPI) if other == "Open MPI" else (MPICH_4, MPICH)
    name = Path(ours).name
    (weft.scratch / name).symlink_to(family.library)
    words: list[Word] = [SOURCES / "sum.c", "-Wl,--disable-new-dtags"]
    program = build(weft, "program", other, STEPS, *words)
    library = build(weft, "libsum.so", other, *words)
    for file in (weft.scratch / program, weft.scratch / library):
        file.write_bytes(file.read_bytes().replace(b"libmpich.so.12", b"libmpi.so.12\0\0"))
    wrapper = build(weft, "libwrapper.so", None, SOURCES / "thread_storage.c", "-DALLOCATOR")
    assert_sums(weft.mpirun("-n", 2, "-x", f"LD_PRELOAD={wrapper}", program, "sum"), 2, 2)

    late = ["env", f"LD_PRELOAD={wrapper}", build(weft, "program", None, STEPS), "open", library,
            "sum"]
    assert_refused(weft.mpirun("-n", 2, *late), "wraps malloc", f"={weft.prefix}/lib/{ours}'")
    late[1] += f":{weft.prefix}/lib/{ours}"
    assert_sums(weft.mpirun("-n", 2, *late), 2, 2)


def test_wefts_fortran_library_is_supplied_where_there_is_none(weft: Weft) -> None:
    name = "libmpifort_abi.so.1"
    if not (weft.prefix / "lib" / name).exists():
        pytest.skip("built without Fortran")
    assert files_for(weft, name) == [STANDARD]
    folder = install(weft, name)
    assert files_for(weft, name, env={"LD_LIBRARY_PATH": folder}) == [f"{folder}/{name}"]


def test_libc_still_tells_its_version(weft: Weft) -> None:
    assert weft.mpirun("-n", 1, DEBIAN_LIBRARIES / "libc.so.6").stdout.startswith("GNU C Library")


def test_the_redirect_loads_no_other_library(weft: Weft) -> None:
    def mapped(abi: str) -> list[str]:
        lines = weft.mpirun("-n", 1, "--abi", abi, "cat", "/proc/self/maps").stdout.splitlines()
        return sorted(line.split()[-1] for line in lines if " r-xp " in line)

    if DEBIAN_LIBRARIES.name != "x86_64-linux-gnu":
        pytest.skip("elsewhere it takes system calls from libc")
    assert mapped("any") == sorted([*mapped("none"), f"{weft.prefix}/lib/any-abi/redirect.so"])
