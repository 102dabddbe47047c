"""scripts/check-order, run on small trees."""

import json
from pathlib import Path

import pytest
from conftest import SOURCE, Result, Weft

ROWS = ["framework/high", "framework/low", "components/*", "components/two/low",
        "framework/include/weft"]
FILES = {
    "framework/high/high.hpp": '#include "low/low.hpp"',
    "framework/high/high.cpp": "namespace weft { void low(); void high() { low(); } }",
    "framework/low/low.hpp": "#include <weft/base.h>",
    "framework/low/low.cpp": "namespace weft { void low() {} }",
    "components/one/one.hpp": "#include <weft/base.h>",
    "components/one/inner/inner.hpp": '#include "../one.hpp"',
    "components/two/two.hpp": '#include "low/low.hpp"',
    "components/two/low/low.hpp": "",
    "framework/include/weft/base.h": "",
}


def check(weft: Weft, changes: dict[str, str], *, calls: bool = False) -> Result:
    page = "## Folders\n" + "".join(f"| `{row}` | |\n" for row in ROWS)
    for name, text in {"docs/architecture.md": page, **FILES, **changes}.items():
        (weft.scratch / name).parent.mkdir(parents=True, exist_ok=True)
        (weft.scratch / name).write_text(text + "\n")
    build = [compile_alone(weft)] if calls else []
    return weft.run(SOURCE / "scripts" / "check-order", "--top", weft.scratch, *build)


def compile_alone(weft: Weft) -> Path:
    units = []
    for source in weft.scratch.resolve().rglob("*.cpp"):
        command = ["c++", "-o", f"{source.stem}.o", "-c", str(source)]
        assert weft.run(*command).returncode == 0
        units.append({"directory": str(weft.scratch), "command": " ".join(command),
                      "file": str(source)})
    (weft.scratch / "compile_commands.json").write_text(json.dumps(units))
    return weft.scratch


def test_a_tree_that_only_looks_downwards_passes(weft: Weft) -> None:
    result = check(weft, {}, calls=True)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("file, name, header", [
    ("framework/low/low.hpp", "high/high.hpp", "framework/high/high.hpp"),
    ("framework/low/low.hpp", "../high/high.hpp", "framework/high/high.hpp"),
    ("framework/high/high.hpp", "../../components/one/one.hpp", "components/one/one.hpp"),
    ("components/one/one.hpp", "low/low.hpp", "framework/low/low.hpp"),
    ("components/one/one.hpp", "../two/low/low.hpp", "components/two/low/low.hpp"),
    ("components/two/low/low.hpp", "../two.hpp", "components/two/two.hpp"),
    ("components/two/two.hpp", "../one/one.hpp", "components/one/one.hpp"),
    ("components/one/one.hpp", "inner/inner.hpp", "components/one/inner/inner.hpp"),
])
def test_an_include_that_is_not_downwards_is_named(
    weft: Weft, file: str, name: str, header: str
) -> None:
    result = check(weft, {file: f'#include "{name}"'})
    assert result.returncode == 1
    assert f"{file} includes {header}" in result.stderr


def test_a_call_upwards_with_no_include_is_named(weft: Weft) -> None:
    upwards = "namespace weft { void high(); void low() { high(); } }"
    result = check(weft, {"framework/low/low.cpp": upwards}, calls=True)
    assert result.returncode == 1
    assert "low/low.cpp uses weft::high() of framework/high/high.cpp" in result.stderr


def test_a_folder_that_has_no_row_is_named(weft: Weft) -> None:
    result = check(weft, {"framework/new/new.hpp": ""})
    assert result.returncode == 1
    assert "framework/new is not in the table" in result.stderr
