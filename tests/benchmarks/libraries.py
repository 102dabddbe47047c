"""The MPI libraries to compare: finding them, building the benchmarks, starting jobs."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
EXAMPLES = SOURCES.parents[1] / "examples"
C_PROGRAMS = [SOURCES / "empty_job.c", EXAMPLES / "stencil.c", EXAMPLES / "matrix.c"]
ENVIRONMENT = {
    "UCX_NET_DEVICES": "lo", "UCX_LOG_FILE": "stderr",
    "OMPI_CC": "gcc", "OMPI_CXX": "g++", "MPICH_CC": "gcc", "MPICH_CXX": "g++",
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


@dataclass
class Library:
    name: str
    family: str  # "weft", "openmpi" or "mpich"
    tool_pattern: str  # The path of a tool, with {} for its name.
    folder: Path  # Where its builds of the benchmarks go.

    def build(self) -> None:
        """Compiles what is out of date. Every library gets the same compiler and flags."""
        self.folder.mkdir(parents=True, exist_ok=True)
        newest = max(path.stat().st_mtime for path in [*SOURCES.glob("*.?pp"), *C_PROGRAMS])
        rows = self.folder / "rows"
        if rows.exists() and rows.stat().st_mtime > newest:
            return
        unit = self.folder / "rows.cpp"
        unit.write_text("".join(f'#include "{path}"\n' for path in sorted(SOURCES.glob("*.cpp"))))
        for command in (
            *([self.tool_pattern.format("mpicc"), "-O2", "-w", str(source),
               "-o", str(self.folder / source.stem)] for source in C_PROGRAMS),
            [self.tool_pattern.format("mpicxx"), "-O2", "-std=c++20", "-DOMPI_SKIP_MPICXX",
             "-DMPICH_SKIP_MPICXX", str(unit), "-o", str(rows), "-lbenchmark"],
        ):
            subprocess.run(command + self.run_path(), check=True, env=os.environ | ENVIRONMENT)

    def run_path(self) -> list[str]:
        """Some wrappers leave it to the environment to find their library."""
        tool = Path(self.tool_pattern)
        return [f"-Wl,-rpath,{tool.parent.parent}/lib"] if tool.is_absolute() else []

    def launch_options(self, bound: bool, tcp: bool) -> list[str]:
        options = ["--bind-to", "core" if bound else "none"]
        if self.family == "weft":
            return options + (["--mca", "btl", "ucx"] if tcp else [])
        if self.family == "mpich":
            return options + (["-genv", "MPIR_CVAR_NOLOCAL", "1"] if tcp else [])
        options += [] if bound else ["--oversubscribe"]
        if tcp:
            return options + ["--mca", "pml", "ucx", "--mca", "pml_ucx_tls", "any",
                              "--mca", "pml_ucx_devices", "any"]
        return options + ["--mca", "pml", "ob1", "--mca", "btl_tcp_if_include", "lo"]

    def run(self, ranks: int, command: list[str], bound: bool = True, tcp: bool = False) -> str:
        """The job's output. Raises RuntimeError if it fails or takes over a minute."""
        words = [self.tool_pattern.format("mpirun"), "-n", str(ranks),
                 *self.launch_options(bound, tcp), str(self.folder / command[0]), *command[1:]]
        environment = os.environ | ENVIRONMENT | ({"UCX_TLS": "tcp,self"} if tcp else {})
        with subprocess.Popen(words, env=environment, text=True, stdin=subprocess.DEVNULL,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                              cwd=self.folder) as job:
            try:
                output, errors = job.communicate(timeout=60)
            except subprocess.TimeoutExpired:
                job.terminate()
                raise RuntimeError("it timed out") from None
        if job.returncode != 0:
            raise RuntimeError(f"it ended with status {job.returncode}: {errors.strip()[-400:]}")
        return output


def find_peer(tool_pattern: str, builds: Path) -> Library:
    """Asks the launcher which library it belongs to."""
    banner = subprocess.run([tool_pattern.format("mpirun"), "--version"], check=True, text=True,
                            capture_output=True).stdout
    if "HYDRA" in banner:
        family, name = "mpich", "MPICH " + banner.split("Version:")[1].split()[0]
    else:
        family, name = "openmpi", "Open MPI " + banner.splitlines()[0].split()[-1]
    return Library(name, family, tool_pattern, builds / name.replace(" ", "_"))


def find_libraries(weft: Path, prefixes: list[Path], with_debian: bool) -> list[Library]:
    """Weft, the peers under `prefixes`, and Debian's own."""
    builds = weft / "comparison"
    patterns = [f"{prefix.resolve()}/bin/{{}}" for prefix in prefixes]
    if with_debian:
        patterns += [f"{{}}.{suffix}" for suffix in ("openmpi", "mpich")
                     if shutil.which(f"mpicxx.{suffix}")]
    own = Library("Weft", "weft", f"{weft}/bin/{{}}", builds / "Weft")
    return [own] + [find_peer(pattern, builds) for pattern in patterns]
