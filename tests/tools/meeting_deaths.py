"""Runs of survival/meetings.c in which a seed picks who dies, and when."""

import random
import socket

from conftest import Weft, Word
from processes import finish
from surviving import SURVIVAL, survive

PROGRAM = SURVIVAL / "meetings"


def die_in_a_spawn(weft: Weft, options: tuple[Word, ...], seed: int) -> None:
    """Ranks 4 and 5 are children."""
    dice = random.Random(seed)
    way, victim = dice.choice(["spawn", "spawn_multiple"]), seed % 6
    microseconds = dice.randrange(dice.choice([20_000, 100_000, 400_000]))
    result = survive(weft, 4, "meetings", way, victim, microseconds, options=options)
    lines = result.stdout.splitlines()
    assert (result.returncode, len(lines), len(set(lines))) == (0, 4 - (victim < 4), 1), result
    assert victim >= 4 or f"rank {victim} (meetings) was killed by SIGKILL" in result.stderr


def die_at_a_port(weft: Weft, options: tuple[Word, ...], seed: int) -> None:
    """The two jobs have a launcher each."""
    dice = random.Random(seed)
    loser, victim = ("accept", "connect")[seed % 2], (0, 1, 2, 3, "all")[seed % 5]
    microseconds = dice.randrange(dice.choice([1_000, 5_000, 50_000]))
    for name in ("port", "client"):
        (weft.scratch / name).unlink(missing_ok=True)
    jobs = {way: weft.start(weft.tool("mpirun"), "--with-ft", "ulfm", "-n", 4, *options, PROGRAM,
                            way, victim if way == loser else "none", microseconds)
            for way in ("accept", "connect")}
    results = {way: finish(job) for way, job in jobs.items()}
    lines = [line for _, output, _ in results.values() for line in output.splitlines()]
    assert (len(lines), len(set(lines))) == (4 if victim == "all" else 7, 1), (seed, results)
    assert [way for way in jobs if results[way][0] != 0] == [loser] * (victim == "all"), results
    assert "SIGKILL" in results[loser][2]


def die_in_a_join(weft: Weft, options: tuple[Word, ...], seed: int) -> None:
    """Neither process has a launcher."""
    ends = [end.detach() for end in socket.socketpair()]
    variables = {"WEFT_MCA_mpi_ft_enable": 1, "WEFT_MCA_btl": options[-1] if options else None}
    both = [weft.start(PROGRAM, "join", victim, random.Random(seed).randrange(20_000), end,
                       pass_fds=[end], env=variables) for victim, end in zip((0, "none"), ends)]
    for end in ends:
        socket.close(end)
    assert finish(both[0])[0] == -9
    status, output, errors = finish(both[1])
    assert (status, errors) == (0, "") and output.startswith("met"), seed
