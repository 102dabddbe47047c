"""The plugin interface keeps to version 1.0, of which frozen/ holds a copy that never changes."""

import re
from pathlib import Path

import pytest
from conftest import SOURCE, Weft

CURRENT = SOURCE / "framework" / "include"
FROZEN = Path(__file__).parent / "frozen" / "1.0"
# Components make these, and give no size, so they cannot grow. Nor can what lies in an array.
FIXED_SIZES = {"weft_parameter": 64, "weft_progress_hook": 24, "weft_wait": 32, "weft_buffer": 24,
               "weft_completion": 8, "weft_listener": 8, "weft_bridge": 32, "weft_coll_module": 16,
               "weft_connection": 32, "weft_ticket": 520, "weft_shared": 24, "weft_run": 16}


def headers_in(folder: Path) -> list[str]:
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*.h"))


def facts_to_pin() -> list[str]:
    """Expressions for every size, offset and constant of the frozen headers."""
    text = "".join((FROZEN / name).read_text() for name in headers_in(FROZEN))
    text = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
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
    lines = [f"#include <{name}>" for name in ["stdio.h", *headers_in(FROZEN)]]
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
    facts = facts_to_pin()
    frozen, current = (evaluate(weft, include, facts) for include in (FROZEN, CURRENT))
    assert len(facts) > 400 and frozen["offsetof(struct weft_btl, send)"] == 40
    for fact in facts:
        grows = fact.startswith("sizeof")
        assert current[fact] >= frozen[fact] if grows else current[fact] == frozen[fact], fact
    assert {name: current[f"sizeof(struct {name})"] for name in FIXED_SIZES} == FIXED_SIZES


def test_a_plugin_built_from_the_frozen_headers_works(weft: Weft) -> None:
    source = FROZEN / "examples" / "btl_socket" / "btl_socket.c"
    built = weft.run("cc", "-shared", "-fPIC", f"-I{FROZEN}", source, "-o", "mca_btl_socket.so")
    assert built.returncode == 0, built.stderr
    result = weft.mpirun("-n", 3, "--mca", "mca_base_component_path", weft.scratch,
                         "--mca", "btl", "socket", weft.program("tour"))
    assert (result.stdout, result.returncode) == ("ranks 3, nodes 1, programs 1\n", 0)
