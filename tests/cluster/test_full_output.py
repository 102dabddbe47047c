"""Labelled output from a dozen ranks on two hosts, at full speed and cut short."""

import collections

import pytest
from hosts import Cluster

pytest_plugins = ["conftest", "hosts"]


@pytest.mark.parametrize("launcher", ["prrte", "slurm"])
@pytest.mark.parametrize("end", ["abort=9", "exit=9"])
def test_no_line_is_torn_or_lost(request: pytest.FixtureRequest, launcher: str, end: str) -> None:
    cluster: Cluster = request.getfixturevalue(launcher)
    steps = f"init lines=500 barrier 7:{end} sleep=60000".split()
    expected = {f"[{rank}] {chr(ord('a') + rank) * 6000}": 500 for rank in range(12)}
    for _ in range(3):
        result = cluster.mpirun("-H", "alpha:6,beta:6", "-l", cluster.weft.program("steps"), *steps,
                                timeout=100)
        assert collections.Counter(result.stdout.splitlines()) == expected
        assert result.returncode != 0
