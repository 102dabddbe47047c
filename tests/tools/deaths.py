"""Running programs/dying.c behind a script, which mpirun sees end only after the program."""

from conftest import Weft, Word

# Only the script of the rank that dies is slow, so a survivor's failure would come first.
SCRIPT = ('exec 3>&2 2>/dev/null; ("$@" 2>&3); status=$?; '
          '[ $status = 137 ] && sleep 0.1; exit $status')
WRAPPER = ("sh", "-c", SCRIPT, "wrapper")
# With these, mpirun's use of freed memory is a crash.
STRICT_HEAP = {"GLIBC_TUNABLES": "glibc.malloc.tcache_count=0:glibc.malloc.perturb=165"}


def expect_rank_0_to_be_named(weft: Weft, ranks: int, *words: Word) -> None:
    result = weft.mpirun("-n", ranks, *WRAPPER, weft.program("dying"), *words, env=STRICT_HEAP)
    assert (result.returncode, result.stdout) == (137, ""), (words, result.stderr)
    assert result.stderr.startswith("weft: rank 0 (sh) exited with status 137"), words
    assert result.stderr.count("\n") == 1, words
