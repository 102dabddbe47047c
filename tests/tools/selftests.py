"""Running weft_selftest, perhaps on an altered component, and reading what it prints."""

import re
import shutil
from pathlib import Path

from conftest import BUILD, Result, Weft, Word


def selftest(weft: Weft, *words: Word, timeout: float = 110) -> Result:
    """Checks get the time that a busy machine needs, unless `words` has another --timeout."""
    limit = () if "--timeout" in words else ("--timeout", 60)
    return weft.run(weft.tool("weft_selftest"), "--folder", weft.scratch, *limit, *words,
                    timeout=timeout)


def alter(weft: Weft, component: str, change: str, home: Path = BUILD / "lib" / "weft") -> None:
    """From now on, a component such as "btl shm" has a change from tests/tools/selftest."""
    file = f"mca_{component.replace(' ', '_')}.so"
    folder = weft.scratch / "altered"
    folder.mkdir()
    shutil.copy(BUILD / "tests" / "tools" / "selftest" / "altered.so", folder / file)
    weft.environment.update(WEFT_MCA_mca_base_component_path=str(folder), ALTERATION=change,
                            ALTERED_COMPONENT=str(home / file))


def verdicts(result: Result) -> dict[str, str]:
    """The summary, by component."""
    lines = result.stdout.rpartition("\nSummary\n")[2].splitlines()
    return {line[:16].strip(): line[17:31].strip() for line in lines}


def entries(result: Result, component: str, label: str = "reached") -> list[str]:
    """The words that follow a label in the lines about one component."""
    found: list[str] = []
    heading = labelled = ""
    for line in result.stdout.splitlines():
        if start := re.match(r"(\w+(?: \w+)?) \(", line):
            heading = start[1]
        labelled = line[:17].strip() or labelled
        if heading == component and labelled == f"{label}:":
            found += line[17:].split()
    return found


def require_caught(weft: Weft, component: str, change: str, check: str, words: str) -> None:
    """`words` is part of the message, with {} for the component."""
    alter(weft, component, change)
    framework, name = component.split()
    alone = ("--mca", framework, name) if framework != "coll" else ()
    # These are found by waiting.
    is_slow = any(sign in words for sign in ("hold_endpoint", "did not come", "stopped"))
    limit = ("--timeout", 6) if is_slow else ()
    result = selftest(weft, *alone, *limit, "--only", check)
    assert (result.returncode, verdicts(result)[component]) == (1, "FAILED"), result.stdout
    assert words.format(component) in result.stderr, result.stderr
    assert component in result.stderr
