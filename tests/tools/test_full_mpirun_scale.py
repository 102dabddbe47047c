"""Many ranks, and many runs."""

from conftest import Weft
from output_files import files_in


def test_160_ranks_under_a_limit_of_1024_descriptors(weft: Weft) -> None:
    command = [weft.tool("mpirun"), "-n", 160, weft.program("steps")]
    steps = ["init", "barrier", "place", "finalize"]
    result = weft.run("prlimit", "--nofile=1024", *command, *steps, timeout=100)
    assert (result.returncode, result.stderr) == (0, "")
    assert sorted(int(line.split()[1]) for line in result.stdout.splitlines()) == list(range(160))


def test_2000_files_under_a_limit_of_3100_descriptors(weft: Weft) -> None:
    command = [weft.tool("mpirun"), "-n", 1000, "--output-filename", "out:nocopy"]
    script = "printf $PMIX_RANK; echo $PMIX_RANK >&2; sleep 3; echo"
    result = weft.run("prlimit", "--nofile=3100", *command, "sh", "-c", script, timeout=100)
    assert (result.returncode, result.stderr) == (0, "")
    assert files_in(weft.scratch / "out") == {
        f"1/rank.{rank:04}/{name}": f"{rank}\n"
        for rank in range(1000) for name in ("stdout", "stderr")}


def test_the_status_does_not_depend_on_who_leaves_first(weft: Weft) -> None:
    scripts = ["exit=3", "init exit=3", "init finalize exit=3", "init abort=3"]
    for run in range(200):
        result = weft.mpirun("-n", 3, weft.program("steps"), *scripts[run % 4].split())
        assert (result.returncode, result.stderr.count("\n")) == (3, 1), result.stderr
