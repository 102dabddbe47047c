"""The plugin interface keeps to its earlier versions. frozen/ holds the headers and examples of
1.0, and the sizes, offsets and constants that 1.1 added or changed. Neither ever changes."""

import re
from pathlib import Path

import pytest
from conftest import SAMPLES, SOURCE, Weft

CURRENT = SOURCE / "framework" / "include"
FROZEN = Path(__file__).parent / "frozen" / "1.0"
# Components make these, and give no size, so they cannot grow. Nor can what lies in an array.
FIXED_SIZES = {"weft_parameter": 64, "weft_progress_hook": 24, "weft_wait": 32, "weft_buffer": 24,
               "weft_completion": 8, "weft_listener": 8, "weft_bridge": 32, "weft_coll_module": 16,
               "weft_connection": 32, "weft_ticket": 520, "weft_shared": 24, "weft_run": 16}
FIXED_SIZES |= {"weft_counter": 32, "weft_errand": 32}


def headers_in(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in (folder / "weft").rglob("*.h"))


def text_of(include: Path) -> str:
    return "".join((include / name).read_text() for name in headers_in(include))


def facts_to_pin(include: Path) -> list[str]:
    """Expressions for every size, offset and constant of these headers."""
    text = re.sub(r"/\*.*?\*/", "", text_of(include), flags=re.DOTALL)
    facts = [name for body in re.findall(r"enum[^{;]*\{(.*?)\}", text, re.DOTALL)
             for name in re.findall(r"(WEFT_\w+)\s*(?:=[^,]*)?(?:,|$)", body.strip())
             if name not in ("WEFT_OP_COUNT", "WEFT_COLL_KINDS")]
    for name, body in re.findall(r"struct (weft_\w+) \{(.*?)\}", text, re.DOTALL):
        facts.append(f"sizeof(struct {name})")
        for member in body.split(";")[:-1]:
            field = re.search(r"\(\*(\w+)\)|(\w+)(?:\[\w+\])?$", member)
            assert field is not None
            facts.append(f"offsetof(struct {name}, {field[1] or field[2]})")
    return facts


def evaluate(weft: Weft, include: Path, facts: list[str]) -> dict[str, int]:
    lines = [f"#include <{name}>" for name in ["stdio.h", *headers_in(include)]]
    lines += ["int main(void) {", *(f'printf("%ld\\n", (long){fact});' for fact in facts), "}"]
    built = weft.run("cc", f"-I{include}", weft.write("facts.c", "\n".join(lines)), "-o", "facts")
    assert built.returncode == 0, built.stderr
    return dict(zip(facts, map(int, weft.run("./facts").stdout.split()), strict=True))


@pytest.mark.parametrize("compiler", [["cc", "-xc", "-std=c99"], ["c++", "-xc++", "-std=c++11"]])
def test_each_header_compiles_alone(weft: Weft, compiler: list[str]) -> None:
    strict = ["-fsyntax-only", "-Wall", "-Wextra", "-pedantic", "-Werror", f"-I{CURRENT}"]
    result = weft.run(*compiler, *strict, *(CURRENT / name for name in headers_in(CURRENT)))
    assert (result.returncode, result.stderr) == (0, "")


def test_nothing_has_moved_or_shrunk(weft: Weft) -> None:
    facts = facts_to_pin(FROZEN)
    frozen, current = (evaluate(weft, include, facts) for include in (FROZEN, CURRENT))
    assert len(facts) > 400 and frozen["offsetof(struct weft_btl, send)"] == 40
    for fact in facts:
        grows = fact.startswith("sizeof")
        assert current[fact] >= frozen[fact] if grows else current[fact] == frozen[fact], fact


def test_nothing_of_1_1_has_moved_and_all_of_today_is_pinned(weft: Weft) -> None:
    lines = (FROZEN.parent / "1.1" / "layout.txt").read_text().splitlines()
    pinned = {fact: int(value) for fact, value in (line.split(" = ") for line in lines)}
    current = evaluate(weft, CURRENT, facts_to_pin(CURRENT))
    assert {fact: current.get(fact) for fact in pinned} == pinned
    assert set(current) - set(pinned) <= set(facts_to_pin(FROZEN))
    assert {name: current[f"sizeof(struct {name})"] for name in FIXED_SIZES} == FIXED_SIZES


def test_what_a_structure_has_gained_is_marked() -> None:
    old = set(facts_to_pin(FROZEN))
    gains = 0
    for name, body in re.findall(r"struct (weft_\w+) \{(.*?)\n\}", text_of(CURRENT), re.DOTALL):
        if f"sizeof(struct {name})" in old:
            before, mark, _ = body.partition("/* Since 1.1. */")
            members = re.sub(r"/\*.*?\*/", "", before, flags=re.DOTALL).count(";")
            assert members == sum(f"(struct {name}," in fact for fact in old), name
            gains += bool(mark)
    assert gains >= 10


def test_the_core_knows_every_entry_by_name() -> None:
    table = (SOURCE / "framework" / "mca" / "components" / "framework_kind.cpp").read_text()
    declared = re.findall(r"offsetof\(struct weft_(btl|coll|dpm|dt|io|osc), (\w+)\)",
                          " ".join(facts_to_pin(CURRENT)))
    assert set(re.findall(r"WEFT_ENTRY\((\w+), (\w+), (?!set)", table)) == {
        each for each in declared if each[1] not in ("size", "reach")}


def build_for_1_0(weft: Weft, name: str, source: Path) -> None:
    built = weft.run("cc", "-shared", "-fPIC", f"-I{FROZEN}", source, "-o", f"mca_{name}.so")
    assert built.returncode == 0, built.stderr
    weft.environment["WEFT_MCA_mca_base_component_path"] = f"{weft.scratch}:{SAMPLES}/coll_census"


def test_a_btl_and_a_coll_of_1_0_work_beside_those_of_today(weft: Weft) -> None:
    for name in ("btl_socket", "coll_relay"):
        build_for_1_0(weft, name, FROZEN / "examples" / name / f"{name}.c")
    result = weft.mpirun("-n", 3, "--mca", "btl", "socket", "--mca", "coll_base_verbose", 2,
                         weft.program("tour"))
    assert (result.stdout, result.returncode) == ("ranks 3, nodes 1, programs 1\n", 0)
    assert "relay runs a barrier" in result.stderr and "census: rank 2" in result.stderr


def test_an_io_of_1_0_works_with_hints_nonblocking_access_and_deletion(weft: Weft) -> None:
    build_for_1_0(weft, "io_plain", Path(__file__).parent / "components" / "plain_io.c")
    result = weft.mpirun("-n", 3, "--explain", weft.program("interleave"))
    assert result.returncode == 0 and "io plain (priority 200) serves" in result.stderr
