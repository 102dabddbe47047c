"""The real MPI libraries that tests build programs with, and running those programs on Weft.

Debian's are installed as usual. Each of conda-forge's is the folder $WEFT_PEERS/NAME, which
scripts/install-peers makes.
"""

import os
import re
import sysconfig
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pytest
from conftest import SOURCE, Changes, Result, Weft, Word

PEERS = Path(os.environ.get("WEFT_PEERS") or SOURCE / "build-peers").resolve()
MULTIARCH = sysconfig.get_config_var("MULTIARCH")
DEBIAN_LIBRARIES = Path("/usr/lib") / MULTIARCH
TIME_LIMIT = 100.0

# These call only MPI's C functions, so the real ones run on top of Weft's libraries.
CXX_BINDINGS = ("libmpi_cxx.", "libmpicxx.", "libmpichcxx.")
WRAPPERS = {".c": "mpicc", ".cpp": "mpicxx", ".f": "mpifort", ".f90": "mpifort"}
DEBIAN_COMPILERS = {f"{prefix}_{name}": compiler for prefix in ("OMPI", "MPICH")
                    for name, compiler in (("CC", "gcc"), ("CXX", "g++"), ("FC", "gfortran"))}
IN_OWN_NETWORK = ("unshare", "--net", "--map-root-user", "sh", "-c",
                  'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"', "sh")


def require(path: Path) -> Path:
    """A file of a package, without which the test cannot run."""
    if not path.exists():
        pytest.skip(f"{path} is not installed; see scripts/packages and scripts/peers")
    return path


def succeeded(result: Result) -> Result:
    assert result.returncode == 0, f"{result.args}\n{result.stdout}{result.stderr}"
    return result


@dataclass(frozen=True)
class Family:
    """One version of one library. `tool` and whatever uses it require that it is installed."""

    name: str
    abi: str  # As mpirun's --abi spells it.
    library: Path  # The one with the C functions.
    include_folder: Path
    tool_pattern: str
    # These keep a job of its own on loopback, and let it run as root and on few cores.
    launcher_options: str
    variables: Mapping[str, str] = field(default_factory=dict)
    has_fortran_modules: bool = True  # That Debian's gfortran can read. mpif.h always works.
    needs_own_network: bool = False  # PRRTE takes loopback only where there is nothing else.

    def __str__(self) -> str:
        return self.name

    @property
    def library_folder(self) -> Path:
        return self.library.parent

    @property
    def installed(self) -> bool:
        return self.library.exists() and Path(self.tool_pattern.format("mpiexec")).exists()

    def tool(self, name: str) -> Path:
        return require(Path(self.tool_pattern.format(name)))

    def compile(self, weft: Weft, *words: Word, output: str = "program",
                wrapper: str | None = None) -> str:
        """Runs the wrapper for the first source among the words, and gives the output's path."""
        suffixes = (Path(str(word)).suffix.lower() for word in words)
        wrapper = wrapper or next(WRAPPERS[suffix] for suffix in suffixes if suffix in WRAPPERS)
        # conda-forge's MPICH leaves the run path to conda's own compilers.
        run_path = [f"-Wl,-rpath,{self.library_folder}"] * self.library.is_relative_to(PEERS)
        succeeded(weft.run(self.tool(wrapper), *words, *run_path, "-o", output,
                           env=DEBIAN_COMPILERS, timeout=TIME_LIMIT))
        return f"./{output}"

    def launcher(self, ranks: int) -> list[Word]:
        """The command that starts a job of the real library's, which also needs `variables`."""
        return [*(IN_OWN_NETWORK if self.needs_own_network else ()), self.tool("mpiexec"),
                *self.launcher_options.split(), "-n", ranks]

    def run(self, weft: Weft, ranks: int, *command: Word, env: Changes | None = None,
            timeout: float = TIME_LIMIT, **options: Any) -> Result:
        """Runs a job on the real library, which must succeed."""
        return succeeded(weft.run(*self.launcher(ranks), *command, timeout=timeout,
                                  env={**self.variables, **(env or {})}, **options))


def from_conda(name: str, folder: str, abi: str, library: str, *rest: Any, **more: Any) -> Family:
    prefix = PEERS / folder
    return Family(name, abi, prefix / "lib" / library, prefix / "include", f"{prefix}/bin/{{}}",
                  *rest, **more)


OPEN_MPI_OPTIONS = "--allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 "
HYDRA_OPTIONS = "-launcher fork -hosts 127.0.0.1 -iface lo"
FABRIC_ON_LOOPBACK = {"FI_PROVIDER": "tcp", "FI_TCP_IFACE": "lo"}

OPEN_MPI_4 = Family(
    "openmpi4", "openmpi", DEBIAN_LIBRARIES / "libmpi.so.40",
    DEBIAN_LIBRARIES / "openmpi" / "include", "/usr/bin/{}.openmpi",
    OPEN_MPI_OPTIONS + "--mca btl self,vader --mca oob_tcp_if_include lo")
MPICH_4 = Family(
    "mpich4", "mpich", DEBIAN_LIBRARIES / "libmpich.so.12",
    Path("/usr/include") / MULTIARCH / "mpich", "/usr/bin/{}.mpich", HYDRA_OPTIONS)
OPEN_MPI_5 = from_conda(
    "openmpi5", "openmpi", "openmpi", "libmpi.so.40",
    OPEN_MPI_OPTIONS + "--mca btl self,sm", needs_own_network=True)
MPICH_5 = from_conda("mpich5", "mpich", "mpich", "libmpi.so.12", HYDRA_OPTIONS, FABRIC_ON_LOOPBACK,
                     has_fortran_modules=False)
MVAPICH = from_conda("mvapich", "mvapich", "mpich", "libmpi.so.0", HYDRA_OPTIONS,
                     FABRIC_ON_LOOPBACK)
# It comes with programs, and with no headers or wrappers.
INTEL_MPI = from_conda("intel", "impi_rt", "mpich", "libmpi.so.12", HYDRA_OPTIONS,
                       {"I_MPI_FABRICS": "shm"}, has_fortran_modules=False)

# Only test_full_*.py may use MPICH 5, which the quick CI does not install.
QUICK = (OPEN_MPI_4, OPEN_MPI_5, MPICH_4)
WITH_COMPILERS = (*QUICK, MPICH_5, MVAPICH)


def run_on_weft(weft: Weft, ranks: int, *words: Word, timeout: float = TIME_LIMIT,
                **options: Any) -> Result:
    """Runs a job under Weft's mpirun, which must succeed. The words are options, then a command.

    The loader's own log must show that each rank has started Weft, and that none has started a
    library of a real MPI.
    """
    with tempfile.TemporaryDirectory(dir=weft.scratch) as folder:
        result = succeeded(weft.mpirun(
            "-n", ranks, "-x", "LD_DEBUG=files", "-x", f"LD_DEBUG_OUTPUT={folder}/loaded", *words,
            timeout=timeout, **options))
        logs = "".join(path.read_text() for path in Path(folder).iterdir())
    started = [Path(path).resolve() for path in re.findall(r"init: (.*/libmpi[^/\n]*)\n", logs)]
    foreign = {path for path in started
               if not path.is_relative_to(weft.prefix) and not path.name.startswith(CXX_BINDINGS)}
    assert not foreign
    assert sum(path.name.startswith("libmpi_abi.") for path in started) >= ranks, started
    return result
