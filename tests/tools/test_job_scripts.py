"""Command lines as job scripts for Open MPI, MPICH, Intel MPI and MVAPICH have them."""

import os
import re
import shutil

import pytest
from conftest import Weft, needs_ucx
from output_files import files_in

# The real CPUs 0 and 1, as two packages, whatever they are.
MACHINE = {"HWLOC_SYNTHETIC": "package:2 core:1 pu:1", "HWLOC_THISSYSTEM": 1, "MARK": "inherited"}
INPUTS = {
    "reversed": "rank 0=localhost slot=1\nrank 1=localhost slot=0\n",
    "twice": "localhost\nlocalhost\n",
    "bound": "localhost:2 binding=user:1,0\n",
    "remarked": "localhost slots=2# both\n",
}
REPORT = 'echo "mark=$MARK pmix=$PMIX_MCA_ptl_base_verbose"; exec "$0" init place cpus finalize'
IN_ORDER, REVERSED, UNBOUND = "^0: 0\n1: 1$", "^0: 1\n1: 0$", "^0: 0 1\n1: 0 1$"

# Each with what its output, its errors or "FILE: LINE" must show, in sorted lines.
HONOURED = [
    ("-np 2 --rankfile reversed", REVERSED),
    ("-np 2 -rf reversed", REVERSED),
    ("-np 2 --map-by rankfile:file=reversed", REVERSED),
    ("-np 2 --map-by node:NOOVERSUBSCRIBE", IN_ORDER),
    ("-np 2 --map-by pe-list=1,0:ordered", REVERSED),
    ("--map-by seq --hostfile twice", IN_ORDER),
    ("-np 2 --map-by socket --rank-by core", IN_ORDER),
    ("-np 2 --rank-by slot", IN_ORDER),
    ("-np 2 --bind-to cpu-list:ordered --cpu-list 1,0", REVERSED),
    ("-np 2 --bind-to-core", IN_ORDER),
    ("-np 2 --bynode", IN_ORDER),
    ("-np 2 --nooversubscribe", IN_ORDER),
    ("-np 2 --display map", "rank 1 is bound to CPUs 1"),
    ("-np 2 --display-allocation", "has 2 slots"),
    ("-f bound", REVERSED),
    ("--hostfile remarked", IN_ORDER),
    ("--host localhost:2,127.0.0.1:0", IN_ORDER),
    ("-n 2 -bind-to user:1,0", REVERSED),
    ("-perhost 2", IN_ORDER),
    ("-n 2 -rr", IN_ORDER),
    ("-n 2 -print-rank-map", "rank 1 is bound to CPUs 1"),
    ("-np 2 MV2_ENABLE_AFFINITY=0", UNBOUND),

    ("-np 2 --output-filename out", "^out/1/rank.1/stdout: rank 1 of 2"),
    ("-np 2 --output file=out", r"^out\.\S+\.1\.out: rank 1 of 2"),
    ("-n 2 -outfile-pattern out.%r", "^out.1: rank 1 of 2"),
    ("-np 2 --timestamp-output", r"^\[.* \d\d:\d\d:\d\d \d{4}\]<stdout>: rank 1 of 2"),
    ("-n 2 -prepend-pattern [%r]", r"^\[1\]rank 1 of 2"),
    ("-n 2 -print-all-exitcodes", r"Exit codes: \[\S+\] 0,0$"),

    ("-np 2 --mca btl openib,self,vader", "ignoring 'openib'"),
    ("-np 2 --mca pml cm --mca mtl psm2", "ignoring pml = 'cm'"),
    ("-np 2 --timeout 10 --report-state-on-timeout --get-stack-traces", IN_ORDER),
    ("-n 2 -genvnone", "^mark= "),
    pytest.param("-n 2 -iface lo --explain", "btl_ucx_tcp_interfaces = '?lo", marks=needs_ucx),
    ("-n 2 -launcher fork --explain", "runtime_launcher = '?local"),
    ("-n 2 -bootstrap fork --explain", "runtime_launcher = '?local"),
    ("-n 2 --pmixmca ptl_base_verbose 0", "^mark=inherited pmix=0$"),
    ("-n 2 -memory-alloc-kinds system", IN_ORDER),
]


@pytest.mark.skipif(not {0, 1} <= os.sched_getaffinity(0), reason="CPUs 0 and 1 may not be used")
@pytest.mark.parametrize(("options", "evidence"), HONOURED)
def test_a_line_runs_one_job_of_two_ranks(weft: Weft, options: str, evidence: str) -> None:
    for name, text in INPUTS.items():
        weft.write(name, text)
    result = weft.run("taskset", "-c", "0,1", weft.tool("mpirun"), *options.split(),
                      "sh", "-c", REPORT, weft.program("steps"), env=MACHINE)
    lines = (result.stdout + result.stderr).splitlines() + [
        f"{name}: {line}" for name, text in files_in(weft.scratch).items()
        for line in text.splitlines()]
    shown = "\n".join(sorted(lines))
    assert result.returncode == 0 and "rank 0 of 2" in shown and "rank 1 of 2" in shown, shown
    assert re.search(evidence, shown, re.MULTILINE), shown


@pytest.mark.parametrize(("options", "advice"), [
    ("-binding pin=enable;cell=core", "use --bind-to core or none for pin="),
    ("--map-by dist:span", "use --map-by numa"),
    ("--slot-list 0:0", "use --cpu-list"),
    ("-tune /bin/sh", "if it is Intel MPI's, leave it out"),
    ("--xterm 0", "xterm -e PROGRAM"),
    ("--continuous", "the program can spawn another"),
])
def test_a_line_that_asks_for_what_weft_lacks_starts_nothing(
        weft: Weft, options: str, advice: str) -> None:
    result = weft.mpirun("-np", 2, *options.split(), "echo", "started")
    assert (result.returncode, result.stdout) == (2, "")
    assert advice in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("question", ["mpirun.openmpi --allow-run-as-root --help all",
                                      "mpirun.mpich --help"])
def test_every_option_of_a_real_launcher_is_known(weft: Weft, question: str) -> None:
    if shutil.which(question.split()[0]) is None:
        pytest.skip(f"{question.split()[0]} is not installed")
    listing = weft.run(*question.split()).stdout
    options = {spellings.replace("/", "|").split("|")[-1]
               for spellings in re.findall(r"^ {0,6}(-\S+)", listing, re.MULTILINE)}
    assert len(options) > 35
    # With nothing after it, no option starts a job.
    assert [option for option in options
            if "unknown option" in weft.mpirun(option).stderr] == []
