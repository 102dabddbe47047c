"""valgrind and the sanitizers, as users run them on a library that was built with neither."""

import re
from pathlib import Path

import pytest
from checkers import LONG, PARTS, SHORT, SOURCES, assert_clean, assert_reported, build
from conftest import Weft, Word, needs_ucx
from families import MPICH_4, OPEN_MPI_4, OPEN_MPI_5, Family, require

PATIENCE = 600.0
EVERYTHING = [*PARTS, "threads", "spawn", "session"]
SANITIZERS = {"gcc address": ["-fsanitize=address"],
              "gcc static address": ["-fsanitize=address", "-static-libasan"],
              "gcc leak": ["-fsanitize=leak"],
              "clang address": ["-cc=clang", "-gdwarf-4", "-fsanitize=address"],
              "clang leak": ["-cc=clang", "-gdwarf-4", "-fsanitize=leak"]}
OVERRUNS = ["receive_past_end", "receive_gapped", "receive_allocated", "send_past_end",
            "send_gapped", "collective_result", "collective_block", "collective_gapped",
            "origin_put", "origin_get", "origin_sum", "window_past_end", "file_write", "file_read",
            "local_pack", "local_unpack", "local_reduce"]
FREED = ["receive_freed", "send_freed", "send_freed_early", "send_persistent",
         "collective_freed_early", "origin_freed_early", "window_freed", "file_freed_early",
         "collective_result_freed", "window_result_freed"]
BESIDE_WINDOWS = ["origin_past_window", "origin_after_window"]
UNINITIALISED = ["receive_unfilled", "receive_gap", "send_unset", "collective_gap",
                 "collective_unset", "collective_sum_unset", "collective_max_unset",
                 "file_unfilled"]
LEAKS = ["send_and_leak", "collective_and_leak", "collective_callback_leak", "local_allocated_leak"]
WHOLE_STACKS = {"LSAN_OPTIONS": "fast_unwind_on_malloc=0"}


def valgrind() -> list[Word]:
    return [require(Path("/usr/bin/valgrind")), "-q", "--leak-check=full", "--error-exitcode=9"]


@pytest.mark.usefixtures("each_transport")
@pytest.mark.parametrize("sanitizer", SANITIZERS)
def test_a_correct_program_passes_a_sanitizer(weft: Weft, sanitizer: str) -> None:
    program = build(weft, "correct", *SANITIZERS[sanitizer])
    assert_clean(weft.mpirun("-n", 3, program, *EVERYTHING, timeout=PATIENCE), EVERYTHING)


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_threads_that_meet_at_the_gate_do_not_race(weft: Weft, compiler: str) -> None:
    program = build(weft, "correct", f"-cc={compiler}", "-fsanitize=thread")
    for parts in (["messages", "windows", "files", "threads"], ["windows", "files", "session"]):
        assert_clean(weft.mpirun("-n", 2, program, *parts, timeout=PATIENCE), parts)


@needs_ucx
def test_a_dozen_ranks_on_three_nodes_pass(weft: Weft) -> None:
    program = build(weft, "correct", "-fsanitize=address")
    assert_clean(weft.mpirun("-n", 12, "--mca", "runtime_virtual_nodes", 3, "--mca", "mpi_check", 1,
                             program, *PARTS, timeout=PATIENCE), PARTS)


@pytest.mark.usefixtures("each_transport")
def test_a_correct_program_passes_valgrind(weft: Weft) -> None:
    program = build(weft, "correct")
    assert_clean(weft.mpirun("-n", 2, *valgrind(), program, *EVERYTHING, timeout=PATIENCE),
                 EVERYTHING)


@pytest.mark.parametrize("settings", ["btl shm", "btl_shm_copy single",
                                      pytest.param("runtime_virtual_nodes 2", marks=needs_ucx)])
def test_one_rank_under_valgrind_passes_among_others(weft: Weft, settings: str) -> None:
    program = build(weft, "correct")
    assert_clean(weft.mpirun("--mca", *settings.split(), "-n", 1, program, *PARTS, ":",
                             "-n", 1, *valgrind(), program, *PARTS, ":",
                             "-n", 2, program, *PARTS, timeout=PATIENCE), PARTS)


@pytest.mark.parametrize("checker", ["valgrind", "address"])
@pytest.mark.parametrize("launcher", ["none", "prterun"])
def test_a_correct_program_passes_without_mpirun(weft: Weft, launcher: str, checker: str) -> None:
    command: list[Word] = ([*valgrind(), build(weft, "correct")] if checker == "valgrind"
                           else [build(weft, "correct", "-fsanitize=address")])
    parts = ["messages", "windows", "spawn"]
    assert_clean(weft.run(*(OPEN_MPI_5.launcher(2) if launcher == "prterun" else []), *command,
                          *parts, timeout=PATIENCE), parts)


@pytest.mark.parametrize("family", [OPEN_MPI_4, MPICH_4], ids=str)
def test_binaries_of_other_libraries_are_checked_alike(weft: Weft, family: Family) -> None:
    mistakes = family.compile(weft, "-g", "-w", "-fsanitize=address", SOURCES / "mistakes.c")
    clean = weft.mpirun("-n", 2, mistakes, "origin_none", LONG)
    assert (clean.returncode, clean.stderr) == (0, "")
    assert_reported(weft.mpirun("-n", 2, mistakes, "receive_past_end", LONG), "receive_past_end",
                    "heap-buffer-overflow")
    mistakes = family.compile(weft, "-g", "-w", SOURCES / "mistakes.c")
    result = weft.mpirun("-n", 2, *valgrind(), mistakes, "receive_unfilled", LONG, timeout=PATIENCE)
    assert_reported(result, "receive_unfilled", "uninitialised")
    assert len(re.findall(r"^==\d+== \S", result.stderr, re.MULTILINE)) == 1, result.stderr


def test_fortran_is_checked_alike(weft: Weft) -> None:
    plain = weft.mpirun("-n", 2, *valgrind(), build(weft, "sections.f90", wrapper="mpifort"),
                        timeout=PATIENCE)
    assert (plain.returncode, plain.stderr) == (0, "")
    program = build(weft, "sections.f90", "-fsanitize=address", wrapper="mpifort")
    clean = weft.mpirun("-n", 2, program)
    assert (clean.returncode, clean.stderr) == (0, "")
    errors = weft.mpirun("-n", 2, program, "overrun").stderr
    assert "heap-buffer-overflow" in errors and "sections.f90:17" in errors, errors


@pytest.mark.parametrize("count", [SHORT, LONG])
@pytest.mark.parametrize("sanitizer", ["gcc address", "clang address"])
def test_addresssanitizer_reports_each_mistake(weft: Weft, sanitizer: str, count: int) -> None:
    program = build(weft, "mistakes.c", *SANITIZERS[sanitizer])
    for mistakes, heading in [(OVERRUNS, "heap-buffer-overflow"), (FREED, "heap-use-after-free"),
                              (BESIDE_WINDOWS, "use-after-poison"),
                              (["receive_out_of_scope"] * (count == SHORT), "use-after-scope")]:
        for mistake in mistakes:
            result = weft.mpirun("-n", 2, program, mistake, count)
            assert_reported(result, mistake, heading)
            assert "SUMMARY: AddressSanitizer" in result.stderr, result.stderr


@pytest.mark.parametrize("mistakes, heading", [
    (["receive_past_end", "receive_allocated", "send_freed", "collective_result", "origin_put"],
     "Unaddressable"),
    (BESIDE_WINDOWS, "Invalid write"), (UNINITIALISED, "uninitialised"),
    (["send_and_leak", "local_allocated_leak"], "definitely lost")])
def test_valgrind_reports_each_mistake(weft: Weft, mistakes: list[str], heading: str) -> None:
    program = build(weft, "mistakes.c")
    for mistake in mistakes:
        result = weft.mpirun("-n", 1, program, mistake, LONG, ":",
                             "-n", 1, *valgrind(), program, mistake, LONG, timeout=PATIENCE)
        assert_reported(result, mistake, heading)


@pytest.mark.usefixtures("each_transport")
@pytest.mark.parametrize("sanitizer", ["gcc address", "clang leak"])
def test_the_programs_own_leaks_are_reported(weft: Weft, sanitizer: str) -> None:
    program = build(weft, "mistakes.c", *SANITIZERS[sanitizer])
    for mistake in LEAKS:
        # With no quarantine, an old pointer can hide one of the much reused small blocks.
        for count in (5000, LONG):
            result = weft.mpirun("-n", 2, "-l", program, mistake, count, env=WHOLE_STACKS)
            # Both ranks may report at once.
            by_rank = sorted(result.stderr.splitlines(keepends=True), key=lambda line: line[:3])
            result.stderr = "".join(line[4:] for line in by_rank)
            assert_reported(result, mistake, "Direct leak")


@pytest.mark.parametrize("sanitizer", ["gcc address", "clang address"])
def test_the_stacks_of_allocated_memory_reach_the_program(weft: Weft, sanitizer: str) -> None:
    program = build(weft, "mistakes.c", *SANITIZERS[sanitizer])
    for mistake, heading in [("local_allocated_leak", "Direct leak"),
                             ("local_allocated_freed", "freed by thread")]:
        assert_reported(weft.mpirun("-n", 2, program, mistake, 250), mistake, heading)


def test_the_programs_own_suppressions_and_options_hold(weft: Weft) -> None:
    program = build(weft, "own_settings.cpp", "-fsanitize=address", wrapper="mpicxx")
    errors = weft.mpirun("-n", 2, program).stderr
    assert set(re.findall(r"leak of (\d+) byte", errors)) == {"222"}, errors
    unchecked = weft.mpirun("-n", 2, program, env={"ASAN_OPTIONS": "detect_leaks=0"})
    assert (unchecked.returncode, unchecked.stderr) == (0, "")
