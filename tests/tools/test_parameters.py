"""Where parameters come from, which source wins, and what users are told about mistakes."""

from typing import Any

import pytest
from conftest import SAMPLES, Result, Weft

SIZE = "coll_sample_size"
PATH = "mca_base_component_path"


@pytest.fixture(autouse=True)
def with_samples(weft: Weft) -> None:
    weft.environment[f"WEFT_MCA_{PATH}"] = str(SAMPLES / "sound")


def seen_by_rank(weft: Weft, name: str, *options: Any, **more: Any) -> tuple[str, str, str]:
    """The value and the source that a rank has, and what the job printed as errors."""
    result = weft.mpirun("-n", 1, *options, weft.tool("weft_info"), "--all", "--parsable", **more)
    assert result.returncode == 0, result.stderr
    key = f":param:{name}:"
    records = [line.partition(key)[2] for line in result.stdout.splitlines() if key in line]
    fields = dict(record.split(":", 1) for record in records)
    return fields["value"], fields["source"].strip('"'), result.stderr


def only_line(result: Result) -> str:
    lines = result.stderr.splitlines()
    assert len(lines) == 1, result.stderr
    return lines[0]


def test_each_source_outranks_the_ones_before_it(weft: Weft) -> None:
    weft.use_copy()
    assert seen_by_rank(weft, SIZE) == ("4096", "default", "")
    system = weft.write("tree/etc/weft-mca-params.conf", f"{SIZE} = 1\n")
    assert seen_by_rank(weft, SIZE) == ("1", f"file ({system}:1)", "")
    user = weft.write(".weft/mca-params.conf", f"{SIZE} = 9\n\n{SIZE} = 2\n")
    assert seen_by_rank(weft, SIZE) == ("2", f"file ({user}:3)", "")
    tune = weft.write("job.tune", f"# tuned\n-mca {SIZE} 3\n")
    options = ["--tune", "job.tune"]
    assert seen_by_rank(weft, SIZE, *options) == ("3", f"file ({tune}:2)", "")
    weft.environment[f"WEFT_MCA_{SIZE}"] = "4"
    assert seen_by_rank(weft, SIZE, *options) == ("4", "environment", "")
    options += ["--mca", SIZE, "5"]
    assert seen_by_rank(weft, SIZE, *options) == ("5", "command line", "")
    override = weft.write("tree/etc/weft-mca-params-override.conf", f"{SIZE} = 6\n")
    value, source, errors = seen_by_rank(weft, SIZE, *options)
    assert (value, source) == ("6", f"file ({override}:1)")
    assert len(errors.splitlines()) == 1
    assert f"{SIZE} = '5' (command line)" in errors and f"{override}:1" in errors


def test_named_files_replace_the_usual_ones_and_the_leftmost_wins(weft: Weft) -> None:
    weft.write(".weft/mca-params.conf", f"{SIZE} = 1\ncoll_sample_flag = on\n")
    left = weft.write("left.conf", f"{SIZE} = 2\n")
    weft.write("right.conf", f"{SIZE} = 3\ncoll_sample_label = right\n")
    files = ["--mca", "mca_base_param_files", "left.conf,right.conf", "--wdir", "/"]
    assert seen_by_rank(weft, SIZE, *files) == ("2", f"file ({left}:1)", "")
    assert seen_by_rank(weft, "coll_sample_label", *files)[0] == "right"
    assert seen_by_rank(weft, "coll_sample_flag", *files)[1] == "default"
    assert seen_by_rank(weft, SIZE, "--mca", "mca_base_param_files", "none")[1] == "default"


@pytest.mark.parametrize("spelling", ["sample_bytes", "coll_example_size"])
def test_a_synonym_competes_by_its_source(weft: Weft, spelling: str) -> None:
    own_name = {f"WEFT_MCA_{SIZE}": "1"}
    assert seen_by_rank(weft, SIZE, "--mca", spelling, "2k", env=own_name)[0] == "2048"
    synonym = {f"WEFT_MCA_{spelling}": "1"}
    assert seen_by_rank(weft, SIZE, "--mca", SIZE, "3", env=synonym) == ("3", "command line", "")


def test_text_reaches_ranks_unchanged(weft: Weft) -> None:
    text = "a b,%41 $(c) 'é' =#"
    assert seen_by_rank(weft, "coll_sample_label", "--mca", "coll_sample_label", text)[0] == text


def test_a_tune_file_exports_variables_unless_the_command_line_does(weft: Weft) -> None:
    weft.write("job.tune", '-x A="one two" -x B=tune\n-x C\n')
    result = weft.mpirun(
        "-n", 1, "--tune", "job.tune", "-x", "B=line", "printenv", "A", "B", "C", env={"C": "own"}
    )
    assert (result.stdout, result.stderr) == ("one two\nline\nown\n", "")


def test_open_mpis_variables_for_tuning_are_not_read(weft: Weft) -> None:
    assert seen_by_rank(weft, SIZE, env={f"OMPI_MCA_{SIZE}": "x"}) == ("4096", "default", "")


@pytest.mark.parametrize("launch", ["option", "variable", "script", "alone"])
def test_a_misspelt_name_gets_one_warning_and_the_job_runs(weft: Weft, launch: str) -> None:
    mpirun = [weft.tool("mpirun"), "-n", "3"]
    setting = ["env", "WEFT_MCA_coll_sampel_size=1"]
    command, place = {
        "option": ([*mpirun, "--mca", "coll_sampel_size", "1"], "command line"),
        "variable": ([*setting, *mpirun], "environment"),
        "script": ([*mpirun, *setting], "environment"),
        "alone": (setting, "environment"),
    }[launch]
    result = weft.run(*command, weft.program("one_barrier"))
    assert result.returncode == 0 and "rank 0 of" in result.stdout
    assert only_line(result).endswith(
        f"unknown parameter 'coll_sampel_size' ({place}); did you mean '{SIZE}'?"
    )


@pytest.mark.parametrize(
    "name, value, words",
    [
        (SIZE, "12x", ["'12x'", SIZE, "command line", "integer"]),
        (SIZE, "2g", ["'2g'", "from 1 to 1073741824"]),
        ("coll_sample_flag", "maybe", ["'maybe'", "true or false"]),
        ("coll_sample_mood", "sad", ["willing, declines, fails"]),
        ("btl", "smh,self", ["unknown btl component 'smh'", "shm", "command line"]),
        ("btl", "shm,^ucx", ["both includes and excludes"]),
        ("pml", "ob2", ["unknown pml component 'ob2'", "ob1"]),
    ],
)
def test_a_bad_value_stops_the_launch(weft: Weft, name: str, value: str, words: list[str]) -> None:
    result = weft.mpirun("-n", 3, "--mca", name, value, "echo", "started")
    assert (result.returncode, result.stdout) == (2, "")
    assert [word for word in words if word not in only_line(result)] == []


def test_ranks_that_mpirun_did_not_check_report_a_bad_value_once(weft: Weft) -> None:
    hidden = ["env", "-u", "WEFT_LAUNCHER_SETTINGS", f"WEFT_MCA_{SIZE}=big"]
    result = weft.mpirun("-n", 3, *hidden, weft.program("one_barrier"))
    assert result.returncode != 0 and result.stdout == ""
    assert result.stderr.count(f"bad value 'big' for parameter '{SIZE}' (environment)") == 1


def test_an_unreadable_line_is_reported_once_and_the_rest_counts(weft: Weft) -> None:
    file = weft.write(".weft/mca-params.conf", f"# mine\nbtl shm\n{SIZE} = 7\n")
    result = weft.mpirun("-n", 2, weft.program("one_barrier"))
    assert result.returncode == 0 and "sample opened, size 7" in result.stdout
    assert only_line(result) == f"weft: {file}:2: ignoring 'btl shm': expected 'name = value'"


def test_a_missing_tune_file_stops_the_launch(weft: Weft) -> None:
    result = weft.mpirun("-n", 1, "--tune", "gone.tune", "true")
    assert result.returncode == 2
    assert "'gone.tune': No such file" in only_line(result)


@pytest.mark.parametrize(
    "settings",
    [
        "--mca btl self,vader",
        "--mca pml ob1 --mca btl sm,self",
        "--mca pml ^ucx --mca btl ^openib,uct",
        "--mca osc pt2pt --mca coll ^hcoll --mca mpi_yield_when_idle 1",
        "--mca osc ucx --mca btl_vader_eager_limit 4k",
        "--mca btl tcp,self --mca btl_tcp_if_include lo",
        "--mca pml ucx --mca btl ^vader,tcp,openib",
    ],
)
def test_open_mpi_spellings_run_without_a_word(weft: Weft, settings: str) -> None:
    result = weft.mpirun("-n", 2, *settings.split(), weft.program("one_barrier"))
    assert (result.returncode, result.stderr) == (0, "")
    assert "rank 1 of 2" in result.stdout


def test_explain_tells_once_where_each_setting_came_from(weft: Weft) -> None:
    file = weft.write(".weft/mca-params.conf", f"{SIZE} = 1\n")
    options = ["--explain", "--mca", "sample_bytes", "2k"]
    result = weft.mpirun("-n", 2, *options, weft.program("one_barrier"))
    line = f"{SIZE} = 2048, from command line as sample_bytes; outranks '1' from file ({file}:1)"
    assert result.stderr.count(line) == 1
