"""How the network traffic of calls grows with the job, for programs that use programs/frames.h."""

from conftest import Weft, Word

RANKS_PER_NODE = 4


def frames_of(weft: Weft, ranks: int, program: str, *arguments: Word) -> dict[str, int]:
    """What the busiest rank sends in each step of the program. Several ranks may print a step."""
    result = weft.mpirun("-n", ranks, "--mca", "runtime_virtual_nodes", ranks // RANKS_PER_NODE,
                         weft.program(program), *arguments, timeout=100)
    assert result.returncode == 0, result.stderr
    most: dict[str, int] = {}
    for name, count in map(str.split, result.stdout.splitlines()):
        most[name] = max(int(count), most.get(name, int(count)))
    return most


def more_than_doubled(small: dict[str, int], large: dict[str, int]) -> dict[str, tuple[int, int]]:
    assert small and small.keys() == large.keys()
    return {name: (small[name], large[name]) for name in small if large[name] > 2 * small[name]}
