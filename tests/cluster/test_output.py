"""Output to files and with labels, from two hosts."""

import functools

import pytest
from any_launcher import BOTH
from hosts import Cluster
from output_files import AnyOutput, Launch, files_in

pytest_plugins = ["conftest", "hosts"]


@pytest.fixture(params=["prrte", "slurm"])
def launch(request: pytest.FixtureRequest) -> Launch:
    return functools.partial(request.getfixturevalue(request.param).mpirun, *BOTH)


class TestOnTwoHosts(AnyOutput):
    def test_labels_name_the_host_and_variables_are_withheld(self, launch: Launch) -> None:
        result = launch("-prepend-pattern", "%r %h %p ", "-genvnone", "-genvlist", "B",
                        "--merge-stderr-to-stdout", "sh", "-c", "echo $A$B >&2",
                        env={"A": "a", "B": "b", "SLURM_LABELIO": 1})
        assert sorted(result.stdout.splitlines()) == [
            "0 alpha 0 b", "1 alpha 0 b", "2 beta 1 b", "3 beta 1 b"], result.stderr


@pytest.mark.parametrize("launcher", ["prrte", "slurm"])
def test_a_prompt_shows_before_its_line_ends(request: pytest.FixtureRequest, launcher: str) -> None:
    script = "printf name?; until [ -s out ]; do sleep 0.05; done; cat; echo"
    cluster: Cluster = request.getfixturevalue(launcher)
    result = cluster.mpirun("-H", "beta", "-l", "-outfile", "out", "sh", "-c", script, input="you")
    assert (cluster.weft.scratch / "out").read_text() == "[0] name?you\n", result.stderr


def test_a_job_that_is_spawned_on_another_host_has_its_own_files(prrte: Cluster) -> None:
    result = prrte.mpirun("-H", "alpha,beta", "-n", 1, "-outfile-pattern", "out/%g.%r",
                          prrte.weft.program("family"), "merge", "beta")
    assert files_in(prrte.weft.scratch / "out") == {
        "0.0": "parent of 2 on alpha\n", "1.0": "child of 2 on beta\n"}, result.stderr
