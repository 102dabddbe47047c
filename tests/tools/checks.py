"""Running a program under mpi_check."""

import subprocess
from typing import Any

from conftest import TIME_LIMIT, Result, Weft, Word

IMPATIENT = ("--mca", "mpi_check_patience", 300)


def start(weft: Weft, ranks: int, program: str, *words: Word, options: tuple[Word, ...] = (),
          **more: Any) -> subprocess.Popen[str]:
    return weft.start(weft.tool("mpirun"), "-n", ranks, "--mca", "mpi_check", 1, "--mca",
                      "runtime_report_after", 100, *options, weft.program(program), *words, **more)


def finish(job: subprocess.Popen[str]) -> Result:
    output, errors = job.communicate(timeout=TIME_LIMIT)
    return subprocess.CompletedProcess(job.args, job.returncode, output, errors)


def expect_mistake(job: subprocess.Popen[str], *words: str) -> Result:
    result = finish(job)
    missing = [word for word in ("mpi_check: ", *words) if word not in result.stderr]
    assert result.returncode != 0 and missing == [], (job.args, result.stderr)
    return result


def expect_silence(job: subprocess.Popen[str]) -> None:
    result = finish(job)
    assert (result.returncode, result.stderr) == (0, ""), job.args


def expect_changed_loan(weft: Weft, flavor: str, options: tuple[Word, ...], operation: str,
                        buffer: str, completion: str) -> None:
    job = start(weft, 2, "checked_windows", flavor, operation, buffer, completion, options=options)
    way = "from" if buffer == "result" else "to"
    result = expect_mistake(job, f"rank 0: mpi_check: the {buffer} buffer of its {operation} {way} "
                                 "rank 1 on window 'field' was changed before")
    assert result.stdout == ""
