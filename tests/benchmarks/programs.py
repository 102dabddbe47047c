"""Rows that are whole jobs: starting, waiting idle, and the example programs."""

from jobs import JobFailed, run_program
from libraries import Layout, Library, Mpich
from records import Batch, Row

START = Row("start", "start_2_ranks", 0.80, "a whole job: init, barrier, finalize")
IDLE_MEMORY = Row("idle", "idle_memory", 10 * 1024, "resident KiB of a waiting rank", True)
IDLE_CPU = Row("idle", "idle_cpu", 10, "per cent of a core, over a wait of 2 s", True)
EXAMPLES = {Row("programs", f"{name}_{ranks}_ranks", 1.05, f"a step of `examples/{name}.c`"):
            (name, ranks, steps)
            for name, steps in (("stencil", 1000), ("matrix", 100000)) for ranks in (2, 8)}
PROGRAM_ROWS = [START, *EXAMPLES, IDLE_MEMORY, IDLE_CPU]


def time_starts(library: Library, batches: int, timeout: int) -> list[Batch]:
    times: list[float] = []
    while len(times) < batches and sum(times) < 0.5:
        times.append(run_program(library, Layout(), ["empty_job"], timeout)[1])
    return [Batch(1e9 * seconds, seconds) for seconds in times]


def time_example(library: Library, row: Row, timeout: int) -> list[Batch]:
    name, ranks, steps = EXAMPLES[row]
    if ranks > 2 and isinstance(library, Mpich):
        steps //= 100  # It hardly yields the CPU, so a crowded step takes it milliseconds.
    output, seconds = run_program(library, Layout(ranks), [name, str(steps)], timeout)
    result = "heat is 1000.000000\n" if name == "stencil" else f"sum is {256 * steps}\n"
    if result not in output:
        raise JobFailed(f"It printed {output!r}")
    return [Batch(float(output.partition(result)[2].split()[0]), seconds)]


def watch_idle_rank(library: Library, row: Row, timeout: int) -> list[Batch]:
    wait = "2" if row == IDLE_CPU else "0.1"
    output, seconds = run_program(library, Layout(), ["empty_job", wait], timeout)
    kibibytes, share = map(float, output.partition("idle:")[2].split()[:2])
    return [Batch(100 * share if row == IDLE_CPU else kibibytes, seconds)]


def measure_program(library: Library, row: Row, batches: int, timeout: int) -> list[Batch]:
    if row == START:
        return time_starts(library, batches, timeout)
    if row in EXAMPLES:
        return time_example(library, row, timeout)
    return watch_idle_rank(library, row, timeout)
