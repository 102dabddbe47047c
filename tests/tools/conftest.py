"""The `weft` fixture: a built tree, and running its tools with a time limit.

WEFT_BUILD names the build folder; without it, build/ at the top of the checkout is used.
A run that skips every test exits with 77, which ctest reports as skipped. If
WEFT_REQUIRE_PACKAGES is set, as in CI, a run fails that skips one for what is "not installed".
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WEFT_BUILD", SOURCE / "build")).resolve()
SAMPLES = BUILD / "tests" / "tools" / "components"
TIME_LIMIT = 30.0

Word = str | int | Path
Changes = Mapping[str, Word | None]
Result = subprocess.CompletedProcess[str]

needs_ucx = pytest.mark.skipif(not (BUILD / "lib" / "weft" / "mca_btl_ucx.so").exists(),
                               reason="built without UCX")


class Weft:
    """Runs commands in a scratch folder, which is also their home, with no settings inherited."""

    def __init__(self, scratch: Path) -> None:
        self.prefix = BUILD
        self.scratch = scratch
        foreign = ("WEFT_", "PMIX_", "PMI_", "OMPI_", "SLURM_", "PBS_", "LSB_", "PE_HOSTFILE",
                   "FLUX_", "PALS_", "PRTE_", "I_MPI_", "MV2_", "MVP_", "MPIR_CVAR_", "HYDRA_")
        self.environment = {k: v for k, v in os.environ.items()
                            if k == "WEFT_TEST_CALLS" or not k.startswith(foreign)}
        self.environment.update(HOME=str(scratch), UCX_NET_DEVICES="lo")
        self._started: list[subprocess.Popen[Any]] = []

    def tool(self, name: str) -> Path:
        return self.prefix / "bin" / name

    def program(self, name: str) -> Path:
        """What CMake built from programs/NAME.c."""
        return BUILD / "tests" / "tools" / "programs" / name

    def start(
        self, *command: Word, env: Changes | None = None, **options: Any
    ) -> subprocess.Popen[Any]:
        """Starts a command, whose process group is killed when the test ends.

        `env` adds variables, or removes those set to None. The rest is as for Popen.
        """
        variables: dict[str, Word | None] = dict(self.environment)
        variables.update(env or {})
        defaults: dict[str, Any] = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.PIPE,
            "text": True,
            "cwd": self.scratch,
            "start_new_session": True,
            "env": {name: str(value) for name, value in variables.items() if value is not None},
        }
        process = subprocess.Popen([str(word) for word in command], **(defaults | options))
        self._started.append(process)
        return process

    def run(
        self, *command: Word, input: Any = None, timeout: float = TIME_LIMIT, **options: Any
    ) -> Result:
        """Runs a command to its end. Passing the time limit fails the test."""
        if input is not None:
            options["stdin"] = subprocess.PIPE
        process = self.start(*command, **options)
        output, errors = process.communicate(input, timeout)
        return subprocess.CompletedProcess(process.args, process.returncode, output, errors)

    def mpirun(self, *arguments: Word, **options: Any) -> Result:
        return self.run(self.tool("mpirun"), *arguments, **options)

    def info(self, *arguments: Word, **options: Any) -> Result:
        return self.run(self.tool("weft_info"), *arguments, **options)

    def facts(self, *arguments: Word, **options: Any) -> Any:
        """What `weft_info --json` prints, which must succeed."""
        result = self.info("--json", *arguments, **options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout)

    def write(self, name: str, text: str) -> Path:
        """Makes a file in the scratch folder."""
        path = self.scratch / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def use_copy(self, name: str = "tree") -> None:
        """From now on, runs a copy of the tree in the scratch folder, which the test may change."""
        for folder in ("bin", "etc", "include", "lib"):
            shutil.copytree(self.prefix / folder, self.scratch / name / folder, symlinks=True)
        self.prefix = self.scratch / name

    def stop_all(self) -> None:
        for process in self._started:
            # Once a process is reaped its number may be somebody else's.
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()


@pytest.fixture
def weft(tmp_path: Path) -> Iterator[Weft]:
    tree = Weft(tmp_path)
    yield tree
    tree.stop_all()


@pytest.fixture(params=["shm", pytest.param("ucx", marks=needs_ucx)])
def each_transport(weft: Weft, request: pytest.FixtureRequest) -> None:
    """Runs a test once with each btl as the only one."""
    weft.environment["WEFT_MCA_btl"] = request.param


def pytest_sessionfinish(session: pytest.Session) -> None:
    """Tells ctest what was skipped, as tests/CMakeLists.txt asks."""
    reports = session.config.pluginmanager.get_plugin("terminalreporter").stats
    if "skipped" not in reports:
        return
    if "WEFT_TEST_SKIPS" in os.environ:
        listing = Path(os.environ["WEFT_TEST_SKIPS"])
        listing.parent.mkdir(parents=True, exist_ok=True)
        with listing.open("w") as file:
            for report in reports["skipped"]:
                reason = report.longrepr[2].removeprefix("Skipped: ")
                print(f"{report.nodeid}\t{reason}", file=file)
    if os.environ.get("WEFT_REQUIRE_PACKAGES") and any(
            "not installed" in report.longrepr[2] for report in reports["skipped"]):
        print("\nFAILED: tests were skipped for want of a package")
        session.exitstatus = 1
    elif "passed" not in reports and session.testsfailed == 0:
        session.exitstatus = 77
