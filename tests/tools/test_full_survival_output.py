"""What a job prints when many of its ranks die together."""

from conftest import Weft
from surviving import survive


def test_there_is_one_line_for_each_death_and_no_other(weft: Weft) -> None:
    lines = sorted(f"weft: rank {rank} (all_at_once) exited with status 1 without calling "
                   "MPI_Finalize" for rank in range(1, 12))
    for _ in range(30):
        result = survive(weft, 12, "all_at_once")
        assert sorted(result.stderr.splitlines()) == lines
        assert (result.returncode, result.stdout) == (0, "survived\n")
