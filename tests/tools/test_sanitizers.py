"""Programs built with AddressSanitizer, on a library that was not."""

from checkers import LONG, SHORT, assert_clean, assert_reported, build
from conftest import Weft


def test_a_correct_program_has_no_fault_and_no_leak(weft: Weft) -> None:
    program = build(weft, "correct", "-fsanitize=address")
    parts = ["messages", "collectives", "windows", "session"]
    assert_clean(weft.mpirun("-n", 2, program, *parts), parts)


def test_an_overrun_and_a_leak_are_reported_at_their_lines(weft: Weft) -> None:
    program = build(weft, "mistakes.c", "-fsanitize=address")
    for mistake, count, heading in [("receive_past_end", SHORT, "heap-buffer-overflow"),
                                    ("receive_past_end", LONG, "heap-buffer-overflow"),
                                    ("origin_freed_early", SHORT, "heap-use-after-free"),
                                    ("local_allocated_leak", SHORT, "Direct leak of 16 byte")]:
        result = weft.mpirun("-n", 2, program, mistake, count,
                             env={"ASAN_OPTIONS": "fast_unwind_on_malloc=0"})
        assert_reported(result, mistake, heading)
