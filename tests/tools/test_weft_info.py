"""weft_info's options and its three formats."""

import re

import pytest
from conftest import SAMPLES, Weft, Word


@pytest.fixture(autouse=True)
def with_samples(weft: Weft) -> None:
    weft.environment["WEFT_MCA_mca_base_component_path"] = str(SAMPLES / "sound")


def parameter_names(weft: Weft, *options: Word) -> set[str]:
    return {each["name"] for each in weft.facts(*options)["parameters"]}


def test_the_summary_has_the_versions_and_a_line_for_each_component(weft: Weft) -> None:
    result = weft.info()
    assert (result.returncode, result.stderr) == (0, "")
    assert "MPI standard: 5.0\n" in result.stdout
    files = [*weft.prefix.glob("lib/weft/*.so"), *SAMPLES.glob("sound/*.so")]
    listed = re.findall(r"MCA (\w+): (\w+) \(version", result.stdout)
    assert sorted(f"mca_{kind}_{name}" for kind, name in listed) == sorted(f.stem for f in files)


def test_parsable_records_quote_values_that_hold_a_colon(weft: Weft) -> None:
    settings = {"WEFT_MCA_coll_sample_size": "0x2K", "WEFT_MCA_coll_sample_label": 'a\n"b"'}
    lines = weft.info("--param", "coll", "sample", "--parsable", env=settings).stdout.splitlines()
    size = ["value:2048", "source:environment", "status:writeable", "level:4", "help:A size."]
    size += ["type:int", "default:4096", "synonym:sample_bytes", "synonym:coll_example_size"]
    records = [f"param:coll_sample_size:{field}" for field in size] + [
        'version:"component:1.2.3"',
        "priority:200",
        'param:coll_sample_label:help:"Any text: even with a colon."',
        r'param:coll_sample_label:value:"a\n\"b\""',
    ]
    assert {f"mca:coll:sample:{record}" for record in records} - set(lines) == set()
    assert all(line.startswith("mca:coll:sample:") for line in lines)


def test_json_values_have_their_types(weft: Weft) -> None:
    facts = weft.facts("-mca", "coll_sample_flag", "YES", "--mca", "coll_sample_priority", "-3")
    values = {each["name"]: each["value"] for each in facts["parameters"]}
    assert values["coll_sample_flag"] is True
    assert (values["coll_sample_priority"], values["coll_sample_mood"]) == (-3, "willing")


def test_param_and_level_narrow_the_list(weft: Weft) -> None:
    low = {"coll_sample_flag", "coll_sample_label"}
    assert parameter_names(weft, "--param", "all", "sample", "--level", 2) == low
    rest = {"coll_sample_priority", "coll_sample_size", "coll_sample_mood",
            "coll_sample_tag_range"}
    assert parameter_names(weft, "--param", "coll", "example") == low | rest
    both = parameter_names(weft, "--param", "coll", "base", "--param", "pml", "all")
    assert both == {"coll", "coll_base_verbose", "pml"}
    assert parameter_names(weft, "--all") == parameter_names(weft, "--param", "all", "all")


def test_every_parameter_has_help_and_a_name_of_its_own(weft: Weft) -> None:
    parameters = weft.facts("--all")["parameters"]
    names = [name for each in parameters for name in [each["name"], *each["synonyms"]]]
    assert len(names) == len(set(names))
    assert [each["name"] for each in parameters if not each["help"]] == []


def test_paths_version_and_config(weft: Weft) -> None:
    assert weft.info("--path", "libdir", "--parsable").stdout == f"path:libdir:{weft.prefix}/lib\n"
    assert re.search(r"Weft: \d+\.\d+\.\d+\n", weft.info("--version").stdout)
    assert "build_type" in weft.info("--config").stdout


def test_unsupported_lists_only_functions_of_the_header_that_are_not_built(weft: Weft) -> None:
    result = weft.info("--unsupported")
    declared = set(re.findall(r"\b(MPI_\w+)\(", (weft.prefix / "include" / "mpi.h").read_text()))
    assert result.returncode == 0
    assert set(result.stdout.split()) <= declared - {"MPI_Init", "MPI_Send"}


@pytest.mark.parametrize(
    "options, words",
    [
        ("--param colll all", "unknown framework 'colll'"),
        ("--param coll smaple", "sample"),
        ("--param coll", "--param"),
        ("--path lib", "libdir"),
        ("--level 10", "--level"),
        ("--bogus", "--bogus"),
    ],
)
def test_a_wrong_command_line_is_refused(weft: Weft, options: str, words: str) -> None:
    result = weft.info(*options.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr


def test_a_bad_setting_fails_but_the_report_is_still_printed(weft: Weft) -> None:
    result = weft.info("--param", "coll", "sample", env={"WEFT_MCA_coll_sample_size": "0"})
    assert result.returncode == 1
    assert "bad value '0'" in result.stderr
    assert 'coll_sample_size = "0" (environment)' in result.stdout
