"""What the modules of another family leave to its library."""

from __future__ import annotations

import re

from . import fortran_sizeof
from .fortran import Definition
from .fortran_families import GFORTRAN, Family, Module
from .kinds import HANDLE_TYPES


def comparison(operator: str) -> Definition:
    return Definition("int", ("const int* one", "const int* other"),
                      (f"return *one {operator} *other;",))


def type_hash(name: str) -> int:
    """The number by which gfortran tells types apart at run time. Its own types have none."""
    value = 0
    for letter in "" if name.startswith("__iso_c_binding") else name:
        value = (value * 65599 + ord(letter)) % 2**32
    return value % 10**8


def type_sizes(module: Module, family: Family) -> dict[str, int]:
    """By each type's own module and name."""
    sizes = {}
    if module.types:
        sizes = {f"{module.name}_{name.capitalize()}": 4
                 for name in (*HANDLE_TYPES, *family.handle_types)}
        sizes[f"{module.name}_Mpi_status"] = 4 * family.status_size
    if module.pointer_types:
        sizes.update({f"__iso_c_binding_{name}": 8 for name in ("C_ptr", "C_funptr")})
    return sizes


def procedures(module: Module, family: Family) -> dict[str, Definition]:
    found = {f"mpi_sizeof_{name}": fortran_sizeof.definition(size)
             for name, size in module.sizeof.items()}
    for whole_name in (*HANDLE_TYPES, *family.handle_types):
        prefix, kind = whole_name.lower().split("_")
        for patterns, operator in ((module.equal, "=="), (module.unequal, "!=")):
            names = (re.sub("^mpi", prefix, pattern.format(kind)) for pattern in patterns)
            found.update(dict.fromkeys(names, comparison(operator)))
    return found


def type_tables(module: Module, family: Family) -> list[str]:
    """See fortran/objects.hpp."""
    lines = []
    for name, size in type_sizes(module, family).items():
        initial, copy, table = (GFORTRAN.format(module.name, f"__{part}_{name}")
                                for part in ("def_init", "copy", "vtab"))
        lines += [f"alignas(8) char {initial}[{size}];",
                  f"void {copy}(const void* from, void* to) {{ std::memcpy(to, from, {size}); }}",
                  f"TypeTable {table}{{{type_hash(name)}, {size}, nullptr, {initial}, {copy}}};"]
    return lines


def definitions(family: Family, handles: dict[str, int]) -> tuple[list[str], dict[str, str]]:
    """The C++, and the aliases. A program may copy a variable, so that is never an alias."""
    handles = handles | {name: handles[meant] for name, meant in family.handle_synonyms.items()}
    lines: list[str] = []
    aliases: dict[str, str] = {}
    compiled: dict[Definition, str] = {}
    constants = [f"{family.constant_prefix}{{}}"] if family.constant_prefix else []
    for module in family.modules:
        lines += type_tables(module, family)
        for spelling in (each.format(module.name, "{}") for each in family.module_spellings):
            for name, definition in procedures(module, family).items():
                symbol = spelling.format(name)
                if compiled.setdefault(definition, symbol) != symbol:
                    aliases[symbol] = compiled[definition]
            aliases.update({spelling.format(f"{twin}mpi_{name}"): f"mpi_{name}_"
                            for name in module.procedures for twin in ("", "p")})
            constants += [spelling] * module.constants
    lines += [f"int {spelling.format(name.lower())} = static_cast<int>({number});"
              for spelling in constants for name, number in handles.items()]
    for definition, name in compiled.items():
        lines += definition.lines(name)
    return lines, aliases
