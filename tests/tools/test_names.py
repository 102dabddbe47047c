"""Every name of the standard is declared and links, in C and in Fortran's three interfaces."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest
from conftest import Weft
from test_fortran import OPENINGS, needs_bindings


@dataclass(frozen=True)
class Name:
    name: str
    facts: tuple[str, ...]

    def forms(self, interface: str) -> list[str]:
        """With its `_c` or _CPTR form, where the interface has one."""
        suffixes = {"large": "_c"} if interface in ("c", "mpi_f08") else {"cptr": "_cptr"}
        return [self.name, *(self.name + suffixes[fact] for fact in self.facts if fact in suffixes)]


def read_names() -> list[Name]:
    text = (Path(__file__).parent / "standard_names.txt").read_text()
    return [Name(f"MPI_{name}", tuple(heading.split()))
            for heading, names in re.findall(r"^(\w.*):\n((?: .*\n)+)", text, re.MULTILINE)
            for name in names.split()]


NAMES = read_names()
RECOVERY = [f"MPIX_Comm_{name}" for name in (
    "revoke", "is_revoked", "shrink", "ishrink", "agree", "iagree", "get_failed", "ack_failed",
    "failure_ack", "failure_get_acked")]


def named(interface: str, *sorts: str) -> list[Name]:
    return [name for name in NAMES if name.facts[0] in sorts and interface in name.facts]


def forms(interface: str, *sorts: str) -> list[str]:
    return [form for name in named(interface, *sorts) for form in name.forms(interface)]


def with_twins(names: list[str]) -> list[str]:
    return [prefix + name for name in names for prefix in ("", "P")]


def build(weft: Weft, wrapper: str, file: str, lines: list[str], *flags: str) -> None:
    result = weft.run(weft.tool(wrapper), *flags, weft.write(file, "\n".join(lines) + "\n"),
                      timeout=100)
    assert (result.returncode, result.stderr) == (0, "")
    result = weft.run("./a.out", env={"LD_BIND_NOW": 1})
    assert (result.returncode, result.stderr) == (0, "")


def test_the_header_declares_no_name_that_the_list_lacks(weft: Weft) -> None:
    header = re.sub(r"/\*.*?\*/", "", (weft.prefix / "include" / "mpi.h").read_text(), flags=re.S)
    declared = set(re.findall(r"(?<!struct )\bP?MPI_\w+", header))
    listed = {*with_twins(forms("c", "procedure")),
              *forms("c", "callback", "constant", "predefined", "handle", "type")}
    fields = {"MPI_SOURCE", "MPI_TAG", "MPI_ERROR", "MPI_internal"}
    assert declared - listed == fields | {*with_twins(["MPI_Precv_init_c", "MPI_Psend_init_c"])}


@pytest.mark.parametrize("flags", [[], ["-DWEFT_NO_CONVERSION_MACROS"]])
def test_c_has_every_name(weft: Weft, flags: list[str]) -> None:
    lines = ["#include <mpi.h>", "void (*volatile function)(void);", "volatile intptr_t value;"]
    lines += [f"{name}* some_{name};" for name in forms("c", "callback", "handle", "type")]
    lines += ["int main(void) {"]
    lines += [f"function = (void (*)(void))&{name};"
              for name in with_twins(forms("c", "procedure"))]
    lines += [f"value = (intptr_t){name};" for name in forms("c", "constant", "predefined")]
    build(weft, "mpicc", "names.c", [*lines, "}"], *flags)


def specific_names(interface: str) -> list[str]:
    """Those that a profiler replaces."""
    def suffix(name: Name) -> str:
        return "" if interface != "mpi_f08" else "_f08ts" if "choice" in name.facts else "_f08"

    return with_twins([form + suffix(name) for name in named(interface, "procedure")
                       for form in name.forms(interface)]
                      + [name + "_f08" * (interface == "mpi_f08") for name in RECOVERY])


def declarations(interface: str) -> list[str]:
    if interface == "mpif.h":
        functions = ("MPI_Wtime", "MPI_Wtick", "MPI_Aint_add", "MPI_Aint_diff")
        return [f"external {name}" for name in specific_names(interface)
                if not name.endswith(functions)]
    lines = [f"procedure({name}), pointer :: some_{name}" for name in forms(interface, "callback")]
    return lines + [f"type({name}) :: some_{name}" for name in forms(interface, "handle", "type")]


@needs_bindings
@pytest.mark.parametrize("interface", OPENINGS)
def test_fortran_has_every_name(weft: Weft, interface: str) -> None:
    generics = with_twins([name.name for name in named(interface, "procedure")] + RECOVERY)
    if interface == "mpi_f08":
        generics += with_twins(["MPI_Op_create_c", "MPI_Register_datarep_c"])
    lines = [f"use {interface}, only: {name}" for name in generics if interface != "mpif.h"]
    lines += [OPENINGS[interface], *declarations(interface), "integer, volatile :: bits"]
    lines += [f"call take({name})"
              for name in specific_names(interface) + forms(interface, "predefined")]
    lines += [f"bits = storage_size({name})" for name in forms(interface, "constant")]
    for name in forms(interface, "handle"):
        lines += [f"if ({name}(1) == {name}(2) .or. .not. {name}(1) .eq. {name}(1)) error stop",
                  f"if ({name}(1) /= {name}(1) .or. .not. {name}(1) .ne. {name}(2)) error stop"]
    weft.write("take.c", "void take_(void (*procedure)(void)) { (void)procedure; }")
    build(weft, "mpifort", "names.f90", [*lines, "end"], "-w", "take.c")


@needs_bindings
@pytest.mark.parametrize("interface, flags", [
    *((interface, []) for interface in OPENINGS), ("mpif.h", ["-fdefault-real-8"]),
    ("mpif.h", ["-freal-4-real-8"]), ("mpif.h", ["-freal-8-real-4"])])
def test_sizeof_knows_every_numeric_type(weft: Weft, interface: str, flags: list[str]) -> None:
    types = [*(f"integer({kind})" for kind in (1, 2, 4, 8, 16)), "real", "double precision",
             *(f"{word}({kind})" for word in ("real", "complex") for kind in (4, 8, 16))]
    variables = {f"x{number}_{rank}": (each, f"({','.join('2' * rank)})" * (rank > 0))
                 for number, each in enumerate(types) for rank in (0, 1, 3, 7)}
    lines = [OPENINGS[interface], "integer :: bytes, error"]
    lines += [f"{each} :: {name}{shape}" for name, (each, shape) in variables.items()]
    for name in variables:
        for call in with_twins(["MPI_Sizeof"]):
            lines += ["error = -1", f"call {call}({name}, bytes, error)",
                      f"if (8 * bytes /= storage_size({name}) .or. error /= 0) error stop '{name}'"]
    build(weft, "mpifort", "sizes.f90", [*lines, "end"], *flags)
