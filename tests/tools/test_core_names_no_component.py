"""What the core and the tools know of a component, they learn from its descriptor."""

import re

from conftest import SOURCE, Weft

# What components declare, or load.
BORROWED = r"\bpml|\bob1\b|\bUC[XPTS]_|libuc[pst]"
# These are also plain words, so they count only after their framework, or alone in quotes.
PLAIN = {"basic", "engine", "hierarchy", "inter", "posix", "self", "socket", "tcp", "tuned"}
# A rank's way to itself is the core's own, and a socket is also a place for a CPU.
OWN = {'"self"', '"socket"'}
# A function that Intel's library exports.
INTELS = "impi_shm_heap_proxy_init"


def code_of_the_core() -> dict[str, str]:
    """Without comments, which may give examples."""
    files = [path for folder in ("framework", "tools") for path in (SOURCE / folder).rglob("*")
             if path.suffix in (".c", ".cpp", ".h", ".hpp", ".def")]
    token = re.compile(r'''("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')|//.*|/\*(?s:.*?)\*/''')
    return {str(path.relative_to(SOURCE)): token.sub(lambda found: found[1] or "", path.read_text())
            for path in files}


def test_no_name_or_alias_of_a_component_is_in_the_code(weft: Weft) -> None:
    patterns = [BORROWED]
    for component in weft.facts()["components"]:
        for name in (component["name"], *component["aliases"]):
            word = rf'\b{component["framework"]}[ _]\^?{name}(?![a-z])|"{name}"'
            patterns.append(word if name in PLAIN else rf"(?<![a-z]){name}(?![a-z])")
    search = re.compile("|".join(patterns))
    assert all(map(search.search, ["lists coll basic", "btl_shm_eager", '"UCX_"', '== "pml"']))
    code = code_of_the_core()
    found = {(file, word) for file, text in code.items()
             for word in search.findall(text.replace(INTELS, ""))}
    assert len(code) > 300 and {each for each in found if each[1] not in OWN} == set()
