"""mpirun's command line, in Open MPI's and MPICH's spellings."""

import os
import socket

import pytest
from conftest import Weft

SHOW = ["sh", "-c", 'echo "$PMIX_RANK $A $B"']


def sorted_lines(text: str) -> list[str]:
    return sorted(line.rstrip() for line in text.splitlines())


def test_no_arguments_print_the_usage(weft: Weft) -> None:
    result = weft.mpirun()
    assert result.returncode == 2
    assert result.stderr.startswith("usage: mpirun")


def test_help_and_version_succeed_under_both_names(weft: Weft) -> None:
    assert "--hostfile" in weft.mpirun("--help").stdout
    result = weft.run(weft.tool("mpiexec"), "--version")
    assert (result.returncode, result.stdout[:14]) == (0, "mpirun (Weft) ")


@pytest.mark.parametrize(
    "options",
    [
        "-n 3",
        "-np 3",
        "--np=3",
        "-c 3",
        "--with-ft no --max-restarts=0 -demux poll -bootstrap ssh -n 3",
        "--rsh=ssh -localonly -n 3 -rsh",
        "-n 3 --rsh false",
        "-n 3 -r false",
        "-N 3",
        "-ppn 3",
        "--map-by ppr:3:node",
        "-H localhost:3",
        "--host localhost,localhost,127.0.0.1",
        f"-hosts {socket.gethostname()}:3",
        "--oversubscribe --allow-run-as-root -n 3 --map-by :OVERSUBSCRIBE --",
    ],
)
def test_each_way_to_ask_for_three_ranks(weft: Weft, options: str) -> None:
    script = 'echo $OMPI_COMM_WORLD_RANK $OMPI_COMM_WORLD_LOCAL_RANK $OMPI_COMM_WORLD_SIZE'
    result = weft.mpirun(*options.split(), "sh", "-c", script)
    assert sorted_lines(result.stdout) == ["0 0 3", "1 1 3", "2 2 3"], result.stderr


def test_the_default_is_one_rank_for_each_usable_cpu(weft: Weft) -> None:
    result = weft.mpirun("--use-hwthread-cpus", "echo")
    assert len(result.stdout) == len(os.sched_getaffinity(0))


@pytest.mark.parametrize(
    "content",
    [
        b"localhost slots=3\n",
        b"localhost:2\nlocalhost",
        b"127.0.0.1:2\nme@::1",
        b"me@localhost:2 user=me\nlocalhost port=22",
        b"\xef\xbb\xbf# my machine\r\n\r\n\tlocalhost  slots = 3 max_slots=8 # three\r\n",
        "localhost:3\r\n".encode("utf-16"),
    ],
)
def test_host_files_as_people_save_them(weft: Weft, content: bytes) -> None:
    (weft.scratch / "hosts").write_bytes(content)
    assert weft.mpirun("-machinefile", "hosts", "echo").stdout == "\n" * 3


@pytest.mark.parametrize(("line", "form"), [("localhost:1:mlx5_0", "MV2_IBA_HCA="),
                                            ("localhost ifhn=localhost", "-iface")])
def test_a_host_files_choice_of_network_is_named_once(weft: Weft, line: str, form: str) -> None:
    result = weft.mpirun("-f", weft.write("hosts", f"{line}\n" * 2), "echo")
    assert result.stdout == "\n\n" and form in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--frobnicate true", "unknown option '--frobnicate'"),
        ("--explain=yes true", "--explain takes no value, so leave out '=yes'"),
        ("-n", "-n needs a value"),
        ("-n 2", "no program"),
        ("-n 0 true", "-n must be a whole number of at least 1, not '0'"),
        ("-n 2x true", "not '2x'"),
        ("-n 99999999999 true", "out of range"),
        ("-n 2000000000 true : -n 2000000000 true", "at most 65536 ranks"),
        ("-n 1 true :", "no program"),
        ("--mca btl", "needs a name and a value"),
        ("--bind-to cores true", "does not know 'cores'"),
        ("--map-by ppr:2 true", "incomplete"),
        ("--cpu-set 9999 true", "none of the CPUs 9999"),
        ("-n 2 --stdin 2 true", "the last rank is 1"),
        ("-H localhost:many true", "not 'many'"),
        ("-H -oProxyCommand true", "not a host name"),
        ("--hostfile absent true", "cannot read absent: No such file"),
        ("--hostfile bad true", "bad:2: cannot use 'slot=2'"),
        ("--xterm 0 true", "--xterm is not supported: use 'xterm -e PROGRAM'"),
        ("--with-ft=cr true", "--with-ft takes ulfm or no, but not 'cr'"),
        ("-launcher manual true", "use fork, ssh"),
        ("-launcher fork -H far true", "'far' is another machine"),
        ("-prepend-pattern %z true", "knows %r, %g, %h, %p, %t and %%, but not '%z'"),
        ("--output file= true", "needs the name of a file"),
        ("-n 2 -output-from 2 true", "-output-from names rank 2"),
        ("-outfile a true : -outfile b true", "the file for output is for the whole job"),
        ("--output xml true", "but not 'xml'"),
        ("--app bad", "bad:3: unknown option '-z'"),
        ("--rankfile ranks true", "cannot read ranks"),
    ],
)
def test_a_wrong_command_line_gets_one_line(weft: Weft, options: str, complaint: str) -> None:
    (weft.scratch / "bad").write_text("localhost\nlocalhost slot=2\n-z\n")
    result = weft.mpirun(*options.split())
    assert result.returncode == 2
    assert complaint in result.stderr and result.stderr.count("\n") == 1


def test_the_programs_arguments_arrive_untouched(weft: Weft) -> None:
    words = ["-n", "--help", "", "two words", "$HOME;*", "a:b", "é"]
    result = weft.mpirun("-n", 1, "printf", "%s\n", *words)
    assert result.stdout.splitlines() == words


def test_variables_for_the_job_and_for_one_program(weft: Weft) -> None:
    result = weft.mpirun(
        *["-x", "A=all=x", "-n", 1, *SHOW, ":"],
        *["-env", "B", "-own", "-n", 1, *SHOW, ":"],
        *["-genv", "B=job", "-x", "A=last", "-n", 1, *SHOW],
    )
    assert sorted_lines(result.stdout) == ["0 all=x job", "1 all=x -own", "2 last job"]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("", "", ["0 a b", "1 a b"]),
        ("-genvnone", "", ["0", "1"]),
        ("-genvlist A -genvnone", "-env B own", ["0 a", "1 a own"]),
        ("", "-envnone -envlist B", ["0 a b", "1  b"]),
        ("-genvnone -x A*", "", ["0 a", "1 a"]),
        ("-genvexcl B", "", ["0 a", "1 a"]),
        ("A=x=y --oversubscribe B=", "B=own", ["0 x=y", "1 x=y own"]),
    ],
)
def test_which_variables_are_inherited(
        weft: Weft, first: str, second: str, expected: list[str]) -> None:
    result = weft.mpirun("-n", 1, *first.split(), *SHOW, ":", *second.split(), *SHOW,
                         env={"A": "a", "B": "b"})
    assert sorted_lines(result.stdout) == expected, result.stderr


def test_several_programs_make_one_world(weft: Weft) -> None:
    steps = [weft.program("steps"), "init", "place", "finalize"]
    result = weft.mpirun("-usize", 7, "-n", 2, *steps, ":", *steps)
    assert sorted_lines(result.stdout) == [
        f"rank {rank} of 3, program {program}, universe 7" for rank, program in enumerate([0, 0, 1])
    ]


@pytest.mark.parametrize("option", ["--app", "-configfile"])
def test_a_file_of_programs(weft: Weft, option: str) -> None:
    (weft.scratch / "app").write_text(
        "# two\r\n-genv A c\r\n-n 2 echo 'a  b' :\r\n\r\n-np 1 printenv A # one\r\n")
    assert sorted_lines(weft.mpirun(option, "app").stdout) == ["a  b", "a  b", "c"]


def test_a_program_whose_name_has_an_equals_sign_is_no_variable(weft: Weft) -> None:
    weft.write("rate=0.1/solver", '#!/bin/sh\necho "solving $1"\n').chmod(0o755)
    assert weft.mpirun("-n", 1, "rate=0.1/solver", "true").stdout == "solving true\n"


def test_programs_are_found_and_run_where_asked(weft: Weft) -> None:
    (weft.scratch / "work").mkdir()
    script = weft.scratch / "where"
    script.write_text("pwd -P\n")
    script.chmod(0o755)
    for options in (["-wdir", "work", "where"], ["--wdir", "work", "./where"]):
        assert weft.mpirun("-n", 1, *options).stdout == f"{weft.scratch.resolve()}/work\n"
    assert weft.mpirun("-n", 1, "-path", "..", "where", cwd=weft.scratch / "work").returncode == 0


@pytest.mark.parametrize(
    ("options", "status", "complaint"),
    [
        ("absent", 127, "'absent': no such program"),
        ("./plain", 126, "not executable"),
        ("/tmp", 126, "it is a folder"),
        ("./orphan", 127, "the interpreter"),
        ("--wdir absent true", 1, "in absent: No such file"),
    ],
)
def test_a_program_that_cannot_run(weft: Weft, options: str, status: int, complaint: str) -> None:
    (weft.scratch / "plain").touch()
    (weft.scratch / "orphan").write_text("#!/no/such/interpreter\n")
    (weft.scratch / "orphan").chmod(0o755)
    result = weft.mpirun("-n", 1, "sleep", 60, ":", "-n", 4, *options.split())
    assert result.returncode == status
    assert complaint in result.stderr and result.stderr.count("\n") == 1


def test_a_rank_can_start_its_own_mpirun(weft: Weft) -> None:
    inner = [weft.tool("mpirun"), "-n", 2, weft.program("steps"), "init", "place", "finalize"]
    result = weft.mpirun("-n", 2, *inner)
    assert [line[:11] for line in sorted_lines(result.stdout)] == [
        f"rank {rank} of 2" for rank in (0, 0, 1, 1)
    ]


def test_a_rank_refuses_a_launcher_that_has_ended(weft: Weft) -> None:
    environment = {"PMIX_NAMESPACE": "ended", "PMIX_RANK": 0, "TMPDIR": weft.scratch}
    result = weft.run(weft.program("steps"), "init", "place", env=environment)
    assert result.returncode != 0 and result.stdout == ""
    assert "cannot reach the launcher" in result.stderr
