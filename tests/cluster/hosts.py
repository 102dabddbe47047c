"""Two hosts, alpha and beta, made of namespaces and joined only to each other.

A test file asks for them with `pytest_plugins = ["conftest", "hosts"]`. The fixtures `prrte` and
`slurm` then run commands on alpha. Each skips its test where it cannot be set up.
"""

import contextlib
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from conftest import TIME_LIMIT, Result, Weft, Word

SCRIPTS = Path(__file__).resolve().parent / "scripts"
SYSTEM_PATH = os.environ["PATH"] + ":/usr/sbin:/sbin"
TWO_HOSTS = """
printf '%s\\n' '10.77.0.1 alpha' '10.77.0.2 beta' >>/run/hosts
ip netns add alpha
ip netns add beta
ip link add cable netns alpha type veth peer name cable netns beta
ip -n alpha address add 10.77.0.1/24 dev cable
ip -n beta address add 10.77.0.2/24 dev cable
ip -n alpha link set cable up
ip -n beta link set cable up
"""


def need(*programs: str) -> None:
    for program in programs:
        if shutil.which(program, path=SYSTEM_PATH) is None:
            pytest.skip(f"{program} is not installed")


class Cluster:
    """Runs commands on alpha. `allocate` is put before mpirun."""

    def __init__(self, weft: Weft, entry: list[str], allocate: tuple[Word, ...] = ()) -> None:
        self.weft = weft
        self._on_alpha = [*entry, "env", "-C", weft.scratch, SCRIPTS / "on-host", "alpha"]
        self.allocate = allocate
        weft.environment.update(PATH=SYSTEM_PATH, TMPDIR="/run/tmp", UCX_NET_DEVICES="cable")

    def start(self, *command: Word, **options: Any) -> subprocess.Popen[Any]:
        """As `Weft.start`."""
        return self.weft.start(*self._on_alpha, *command, **options)

    def run(self, *command: Word, **options: Any) -> Result:
        """As `Weft.run`."""
        return self.weft.run(*self._on_alpha, *command, **options)

    def mpirun(self, *arguments: Word, **options: Any) -> Result:
        return self.run(*self.allocate, self.weft.tool("mpirun"), *arguments, **options)


@contextlib.contextmanager
def namespaces(wiring: str) -> Iterator[list[str]]:
    """Makes hosts, and gives the words that run a command where they can be reached."""
    need("unshare", "nsenter", "ip")
    fresh = ["--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    trial = subprocess.run(["unshare", *fresh, "true"], env={"PATH": SYSTEM_PATH},
                           capture_output=True, text=True, timeout=TIME_LIMIT)
    if trial.returncode != 0:
        pytest.skip(f"cannot make namespaces: {trial.stderr.strip()}")
    with subprocess.Popen(
        ["unshare", *fresh, SCRIPTS / "make-hosts", wiring],
        env={"PATH": SYSTEM_PATH},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as holder:
        assert holder.stdout is not None
        answer = holder.stdout.readline().strip()
        if "Unknown device type" in answer:
            pytest.skip(f"this kernel cannot wire the hosts: {answer}")
        assert answer == "ready"
        own = f"/proc/{holder.pid}/ns"
        yield ["nsenter", f"--mount={own}/mnt", f"--net={own}/net",
               f"--pid={own}/pid_for_children"]


@pytest.fixture(scope="session")
def hosts() -> Iterator[list[str]]:
    with namespaces(TWO_HOSTS) as entry:
        yield entry


def use_prrte(weft: Weft) -> None:
    """mpirun finds the prterun that WEFT_PRTERUN names, or the one in PATH."""
    prterun = os.environ.get("WEFT_PRTERUN", "prterun")
    need(prterun)
    weft.environment.update(
        WEFT_MCA_runtime_prterun=prterun, PRTE_MCA_plm_ssh_agent=str(SCRIPTS / "remote-shell")
    )


@pytest.fixture
def prrte(weft: Weft, hosts: list[str]) -> Cluster:
    use_prrte(weft)
    return Cluster(weft, hosts)


@pytest.fixture(scope="session")
def slurm_daemons(hosts: list[str]) -> None:
    need("slurmctld", "slurmd", "srun", "munged")
    start = [*hosts, str(SCRIPTS / "start-slurm")]
    subprocess.run(start, env={"PATH": SYSTEM_PATH}, check=True, timeout=2 * TIME_LIMIT)


@pytest.fixture
def slurm(weft: Weft, hosts: list[str], slurm_daemons: None) -> Cluster:
    """mpirun runs inside an allocation of two tasks on each host."""
    weft.environment.update(SLURM_CONF="/run/slurm/slurm.conf")
    return Cluster(weft, hosts, ("salloc", "--quiet", "--nodes=2", "--ntasks=4"))
