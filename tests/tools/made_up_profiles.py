"""Reports on jobs that were never run: see profiles/made_up_profile.cpp."""

from typing import Any

from conftest import BUILD, Result, Weft, Word

PROGRAM = BUILD / "tests" / "tools" / "profiles" / "made_up_profile"


def publish(weft: Weft, story: str, ranks: int, prefix: Word = "", trace: Word = "",
            **options: Any) -> Result:
    return weft.run(PROGRAM, story, ranks, prefix, trace, **options)
