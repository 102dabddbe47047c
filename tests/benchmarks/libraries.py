"""The MPI libraries to compare: finding them, building the benchmarks, and their launchers."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

SOURCES = Path(__file__).resolve().parent
EXAMPLES = SOURCES.parents[1] / "examples"
C_PROGRAMS = [SOURCES / "empty_job.c", EXAMPLES / "stencil.c", EXAMPLES / "matrix.c"]
ENVIRONMENT = {
    "UCX_NET_DEVICES": "lo", "UCX_LOG_FILE": "stderr", "FI_TCP_IFACE": "lo",
    "FI_SOCKETS_IFACE": "lo",
    "OMPI_CC": "gcc", "OMPI_CXX": "g++", "MPICH_CC": "gcc", "MPICH_CXX": "g++",
    "OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}
CPUS = len(os.sched_getaffinity(0))
HYDRA_ON_LOOPBACK = ["-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo"]


@dataclass(frozen=True)
class Layout:
    """What a job is like, whichever library runs it."""
    ranks: int = 2
    tcp: bool = False  # Each rank is a node of its own, which the others reach by TCP.
    threads: bool = False
    spawns: bool = False
    whole_machine: bool = False

    @property
    def bound(self) -> bool:
        """Whether each rank has a CPU of its own."""
        return self.ranks == 2 or self.whole_machine

    @property
    def binding(self) -> str:
        return "hwthread" if self.whole_machine else "core" if self.bound else "none"


@dataclass
class Library:
    """What the libraries have in common. A subclass knows one family's launcher."""
    name: str
    prefix: Path
    folder: Path  # Where its builds of the benchmarks go.
    suffix: str = ""  # Of its tools' names, as in Debian's mpicc.mpich.

    def tool(self, name: str) -> str:
        return f"{self.prefix}/bin/{name}{self.suffix}"

    def compile(self, wrapper: str, words: list[str]) -> list[str]:
        # Some wrappers leave it to the environment to find their library.
        return [self.tool(wrapper), *words, f"-Wl,--enable-new-dtags,-rpath,{self.prefix}/lib"]

    def build(self) -> None:
        """Compiles what is out of date. Every library gets the same compiler and flags."""
        self.folder.mkdir(parents=True, exist_ok=True)
        unit = self.folder / "rows.cpp"
        jobs = [("mpicc", [source], source, ["-w"]) for source in C_PROGRAMS]
        jobs.append(("mpicxx", list(SOURCES.glob("rows/*")), unit,
                     ["-std=c++20", "-ftree-vectorize", "-DOMPI_SKIP_MPICXX", "-DMPICH_SKIP_MPICXX",
                      "-lbenchmark"]))
        for wrapper, inputs, source, flags in jobs:
            program = self.folder / source.stem
            if program.exists() and program.stat().st_mtime > max(
                    path.stat().st_mtime for path in inputs):
                continue
            unit.write_text("".join(f'#include "{path}"\n'
                                    for path in sorted(SOURCES.glob("rows/*.cpp"))))
            subprocess.run(self.compile(wrapper, ["-O2", str(source), "-o", str(program), *flags]),
                           check=True, env=os.environ | ENVIRONMENT)

    def takes_part(self, layout: Layout) -> bool:
        return True

    def launcher(self, layout: Layout) -> list[str]:
        return [self.tool("mpiexec"), *self.options(layout), "-n", str(layout.ranks)]

    def options(self, layout: Layout) -> list[str]:
        return ["--bind-to", layout.binding]

    def environment(self, layout: Layout) -> dict[str, str]:
        return os.environ | ENVIRONMENT | ({"UCX_TLS": "tcp,self"} if layout.tcp else {})


class Weft(Library):
    def options(self, layout: Layout) -> list[str]:
        nodes = ["--mca", "runtime_virtual_nodes", str(layout.ranks)]
        return super().options(layout) + (nodes if layout.tcp else [])

    def environment(self, layout: Layout) -> dict[str, str]:
        # So one build of the benchmarks serves every build of Weft.
        return super().environment(layout) | {"LD_LIBRARY_PATH": f"{self.prefix}/lib"}


class OpenMpi(Library):
    def options(self, layout: Layout) -> list[str]:
        settings = {"pml": "ob1", "btl_tcp_if_include": "lo"}
        if layout.tcp:
            settings |= {"pml": "ucx", "pml_ucx_tls": "any", "pml_ucx_devices": "any"}
        cpus = ["--use-hwthread-cpus"] if layout.whole_machine else []
        room = cpus if layout.bound else ["--oversubscribe"]
        return super().options(layout) + room + [
            word for setting in settings.items() for word in ("--mca", *setting)]


class Mpich(Library):
    def options(self, layout: Layout) -> list[str]:
        # It binds nothing unasked, and cannot spawn after any --bind-to.
        return HYDRA_ON_LOOPBACK + (super().options(layout) if layout.bound else [])

    def environment(self, layout: Layout) -> dict[str, str]:
        # Within a node, UCX is spared from polling for TCP, which takes a system call.
        settings = {"MPIR_CVAR_NOLOCAL": "1"} if layout.tcp else {"UCX_TLS": "self,sm"}
        return super().environment(layout) | settings


class Mvapich(Mpich):
    def takes_part(self, layout: Layout) -> bool:
        return not layout.tcp


class IntelMpi(Library):
    """Its run-time package has no header or wrappers, but it has MPICH's ABI."""

    def compile(self, wrapper: str, words: list[str]) -> list[str]:
        header = subprocess.run(["pkg-config", "--cflags-only-I", "mpich"], check=True, text=True,
                                stdout=subprocess.PIPE).stdout.split()
        return ["gcc" if wrapper == "mpicc" else "g++", f"-I{self.prefix}/include", *header, *words,
                f"{self.prefix}/lib/libmpi.so", f"-Wl,-rpath,{self.prefix}/lib"]

    def takes_part(self, layout: Layout) -> bool:
        return not layout.tcp

    def options(self, layout: Layout) -> list[str]:
        return HYDRA_ON_LOOPBACK

    def environment(self, layout: Layout) -> dict[str, str]:
        settings = {"I_MPI_ROOT": str(self.prefix), "I_MPI_FABRICS": "shm",
                    "I_MPI_HYDRA_IFACE": "lo", "I_MPI_PIN": "on" if layout.bound else "off",
                    "I_MPI_PIN_DOMAIN": "1" if layout.whole_machine else "core",
                    "PATH": f"{self.prefix}/bin:{os.environ['PATH']}"}
        if layout.spawns:
            settings |= {"I_MPI_FABRICS": "shm:ofi", "I_MPI_SPAWN": "on", "FI_PROVIDER": "tcp",
                         "FI_PROVIDER_PATH": f"{self.prefix}/lib"}
        return super().environment(layout) | settings


# MVAPICH's launcher is MPICH's, so mpichversion is asked first.
BANNERS: list[tuple[str, str, type[Library]]] = [
    ("MVAPICH", r"MVAPICH Version:\s+(\S+)", Mvapich),
    ("Intel MPI", r"Intel.* MPI .* Version (\S+)", IntelMpi),
    ("MPICH", r"HYDRA.*\s+Version:\s+(\S+)", Mpich),
    ("Open MPI", r"\((?:Open MPI|OpenRTE)\) (\S+)", OpenMpi),
]


def find_peer(prefix: Path, suffix: str, programs: Path) -> Library:
    """Asks the tools which library they belong to. Another build of Weft can be a peer too."""
    if (prefix / "bin/weft_info").exists():
        return Weft(f"Weft in {prefix.name}", prefix, programs / "Weft")
    banner = ""
    for tool in (prefix / f"bin/{name}{suffix}" for name in ("mpichversion", "mpiexec")):
        if tool.exists():
            banner += subprocess.run([tool, "--version"], text=True, capture_output=True).stdout
    for family, pattern, kind in BANNERS:
        if version := re.search(pattern, banner):
            name = f"{family} {version[1]}"
            return kind(name, prefix, programs / name.replace(" ", "_"), suffix)
    raise SystemExit(f"{prefix} holds none of {', '.join(family for family, _, _ in BANNERS)}")


def find_libraries(weft: Path, prefixes: list[Path], programs: Path) -> list[Library]:
    """Weft, the peers under `prefixes`, and Debian's own."""
    places = [(prefix.resolve(), "") for prefix in prefixes]
    places += [(Path("/usr"), suffix) for suffix in (".openmpi", ".mpich")
               if shutil.which(f"/usr/bin/mpicxx{suffix}")]
    peers = [find_peer(prefix, suffix, programs) for prefix, suffix in places]
    return [Weft("Weft", weft, programs / "Weft"), *sorted(peers, key=lambda peer: peer.name)]
