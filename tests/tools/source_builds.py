"""What the tests of building programs share."""

import json
import re
import sys
from pathlib import Path

from conftest import BUILD, Weft, Word
from families import PEERS, TIME_LIMIT, require, succeeded

SOURCES = Path(__file__).parent / "source_builds"
C_PROGRAM = Path(__file__).parent / "programs" / "one_barrier.c"
FORTRAN_PROGRAM = SOURCES / "ranks.f90"

ENVIRONMENT_MODULES = Path("/usr/bin/modulecmd")
LMOD = PEERS / "lmod" / "lmod" / "lmod" / "libexec" / "lmod"


def output_of(weft: Weft, *command: Word) -> str:
    return succeeded(weft.run(*command, timeout=TIME_LIMIT)).stdout


def install(weft: Weft, name: str = "weft") -> None:
    """From now on, runs an installation that has been moved."""
    output_of(weft, "cmake", "--install", BUILD, "--prefix", weft.scratch / "first")
    weft.prefix = (weft.scratch / "first").rename(weft.scratch / name)


def expect_built_for_weft(weft: Weft, program: str) -> None:
    """Another MPI's program would run too, so the libraries that it loads are checked first."""
    listing = output_of(weft, "ldd", program)
    libraries = dict(re.findall(r"(libf?mpi\S*) => (.*) \(0x", listing))
    assert "libmpi_abi.so.1" in libraries
    assert set(libraries) <= {"libmpi_abi.so.1", "libmpifort_abi.so.1"}
    assert all(Path(path).resolve().is_relative_to(weft.prefix) for path in libraries.values())
    output = succeeded(weft.mpirun("-n", 2, program)).stdout
    assert sorted(output.splitlines()) == ["rank 0 of 2", "rank 1 of 2"]


def module(weft: Weft, tool: Path, *words: Word) -> None:
    """Does what the shell's `module` does, to the environment of the test's later commands."""
    commands = output_of(weft, require(tool), "bash", *words)
    show = "import json, os; print(json.dumps(dict(os.environ)))"
    weft.environment = json.loads(output_of(weft, "bash", "-ec", f'{commands}\n"$0" -c "$1"',
                                            sys.executable, show))


def expect_module_to_work(weft: Weft, tool: Path) -> None:
    """An administrator has linked it into the site's own tree, under another name."""
    install(weft, "moved tree")
    (modulefile,) = (weft.prefix / "share" / "modulefiles" / "weft").iterdir()
    (weft.scratch / "site" / "weft").mkdir(parents=True)
    (weft.scratch / "site" / "weft" / "newest").symlink_to(modulefile)
    weft.environment.update(MODULEPATH=str(weft.scratch / "site"), MANPATH="/usr/share/man")
    before = weft.environment
    module(weft, tool, "load", "weft")
    assert output_of(weft, "sh", "-c", "command -v mpirun") == f"{weft.tool('mpirun')}\n"
    assert weft.environment["MANPATH"] == f"{weft.prefix}/share/man:/usr/share/man"
    assert output_of(weft, "pkg-config", "--modversion", "mpi-c", "ompi-c").split() == [
        modulefile.name] * 2
    output_of(weft, "sh", "-c", 'cc -I"$MPI_HOME/include" "$0" -L"$MPI_HOME/lib" -lmpi', C_PROGRAM)
    expect_built_for_weft(weft, "./a.out")
    module(weft, tool, "unload", "weft")
    for name in ("PATH", "MANPATH", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "MPI_HOME"):
        # Lmod drops a folder that is there twice.
        assert {*weft.environment.get(name, "").split(":")} == {*before.get(name, "").split(":")}
