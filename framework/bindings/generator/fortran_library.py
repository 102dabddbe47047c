"""Writes a family's Fortran library, less what fortran/ has by hand.

Each procedure is compiled once, under the name that gfortran gives it. The build copies that
object code with the names of `twins.txt` changed, which gives the PMPI_ procedures, and the linker
adds all other names from `aliases.ld`.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from . import fortran_entries, fortran_objects, fortran_sentinels, fortran_sizeof
from .abi_description import Abi
from .bindings import NOTICE
from .fortran import Definition, functions_of, has_cptr_form, is_choice, specific_name
from .fortran_families import FAMILIES, WEFT, Family
from .kinds import HANDLE_TYPES
from .model import Symbol

# In fortran/removed.cpp.
REMOVED = ("Address", "Type_extent", "Type_hindexed", "Type_hvector", "Type_lb", "Type_struct",
           "Type_ub")
RENAMED = {"MPI_Errhandler_create": "Comm_create_errhandler",
           "MPI_Errhandler_get": "Comm_get_errhandler", "MPI_Errhandler_set": "Comm_set_errhandler"}
# In fortran/procedures.cpp, with the others that each serves for. They call nothing in C.
SELF_CONTAINED = {
    "Comm_dup_fn": ("Type_dup_fn", "Win_dup_fn"),
    "Dup_fn": (),
    "Null_copy_fn": ("Comm_null_copy_fn", "Type_null_copy_fn", "Win_null_copy_fn"),
    "Null_delete_fn": ("Comm_null_delete_fn", "Type_null_delete_fn", "Win_null_delete_fn"),
    "Conversion_fn_null": ("Conversion_fn_null_c",),
    "F_sync_reg": ("F_sync_reg_f08", "F_sync_reg_f08ts"),
    "Status_f2f08": ("Status_f082f", "Status_f2f08_f08", "Status_f082f_f08"),
}


def symbol_of(name: str) -> str:
    return f"{name.lower()}_"


@dataclass
class Library:
    family: Family
    synonyms: dict[str, str]
    is_adapter_alone: bool
    """Whether its handles are addresses, and no profiler sees those that it passes to C."""
    entries: dict[Definition, str] = field(default_factory=dict)
    """Each piece of code, and the symbol under which it is compiled."""
    twins: dict[str, str] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)

    def spellings(self, name: str) -> list[str]:
        if not name.endswith(("_f08", "_f08ts")) and "_Sizeof_" not in name:
            return [pattern.format(name=name, lower=name.lower(), upper=name.upper())
                    for pattern in self.family.spellings]
        symbols = [symbol_of(name)]
        for pattern, replacement in self.family.f08_synonyms:
            symbols += [re.sub(pattern, replacement, symbol) for symbol in symbols]
        return symbols

    def export(self, name: str, plain: str, twin: str) -> None:
        """Gives a procedure and its PMPI_ twin all their symbols."""
        for each, original in ((name, plain), (f"P{name}", twin)):
            self.aliases.update({symbol: original for symbol in self.spellings(each)
                                 if symbol != original})

    def add_compiled(self, name: str, compiled: str) -> None:
        twin = self.twins[compiled] = f"p{compiled}"
        self.export(name, compiled if self.family.calls_profiled_names else twin, twin)

    def add(self, name: str, definition: Definition) -> None:
        self.add_compiled(name, self.entries.setdefault(definition, symbol_of(name)))

    def add_function(self, symbol: Symbol, f08: bool) -> None:
        family = self.family
        described = f08 and (family.descriptors or not any(map(is_choice, symbol.parameters)))
        definition = fortran_entries.definition(symbol, described, self.is_adapter_alone)
        name = specific_name(symbol, f08) if family.descriptors else symbol.name + "_f08" * f08
        self.add(name, definition)
        self.twins[symbol.name] = f"P{symbol.name}"
        if has_cptr_form(symbol) and not f08:
            self.add(f"{name}_cptr", definition)
        for synonym, meant in {**({} if f08 else RENAMED), **self.synonyms}.items():
            if meant == symbol.function.name:
                self.add(name.replace(f"MPI_{meant}", synonym), definition)

    def add_extension(self, abi: Abi, name: str, suffix: str, count: int) -> None:
        definition = fortran_entries.extension(name, count, abi.lacks.get(name))
        self.twins[name] = f"P{name}"
        for ending in ("", suffix, *[f"_c{suffix}"] * (f"{name}_c" in abi.lacks)):
            self.add(name + ending, definition)


def library_of(abi: Abi, family: Family) -> Library:
    synonyms = {name: meant.removeprefix("MPI_") for name, meant in abi.aliases.items()}
    library = Library(family, {**synonyms, **family.synonyms},
                      bool(abi.objects) and not family.calls_profiled_names)
    for f08 in (False, True):
        for function in functions_of(abi.ours, f08):
            for symbol in function.symbols[:2 if f08 and family.descriptors else 1]:
                library.add_function(symbol, f08)
    for suffix, counts in (("_f08", family.extensions), ("_f08ts", family.extensions_with_buffers)):
        for stem, count in counts.items():
            library.add_extension(abi, f"MPIX_{stem}", suffix, count)
    for name in REMOVED:
        library.add_compiled(f"MPI_{name}", symbol_of(f"MPI_{name}"))
    for name, size in family.sizeof.items():
        library.add(f"MPI_Sizeof_{name}", fortran_sizeof.definition(size))
    for first, others in SELF_CONTAINED.items():
        for name in (first, *others):
            library.export(f"MPI_{name}", *[symbol_of(f"MPI_{first}")] * 2)
    return library


def object_tables(abi: Abi, handles: dict[str, dict[str, int]]) -> list[str]:
    """For each type, its predefined handles by their Fortran numbers. See fortran/handles.hpp."""
    lines = ["namespace weft::fortran {", "template <class Handle> struct Predefined;"]
    for c_type, numbers in handles.items():
        names = {number: name for name, number in numbers.items() if name in abi.objects}
        if names:
            rows = [(abi.objects[names[number]], str(abi.our_value(names[number])))
                    if number in names else ("nullptr", "0") for number in range(max(names) + 1)]
            objects, ours = map(", ".join, zip(*rows))
            lines += [f"template <> struct Predefined<{c_type}> {{",
                      f"  static constexpr char* objects[] = {{{objects}}};",
                      f"  static constexpr unsigned our_numbers[] = {{{ours}}};", "};"]
    return [*lines, "}"]


def files(abi: Abi) -> dict[str, list[str]]:
    family = FAMILIES[abi.name]
    constants = abi.table.constants
    handles = {c_type: {name: number for group in constants if group.c_type == c_type
                        for name, number in group.values.items()} for c_type in HANDLE_TYPES}
    library = library_of(abi, family)
    objects, aliases = fortran_objects.definitions(family, {
        f"MPI_{name}": number for numbers in handles.values() for name, number in numbers.items()})
    aliases = {**library.aliases, **{name: library.aliases.get(meant, meant)
                                     for name, meant in aliases.items()}}
    original = symbol_of("MPI_Conversion_fn_null")
    no_conversion = [original, *(name for name in aliases if aliases[name] == original)]
    headers = ["arguments", "callbacks", "text", *["sections"] * family.descriptors]
    # Another ABI's mpi.h has the extensions too.
    c_header = "mpi-ext.h" if family is WEFT else "mpi.h"
    return {
        "family.hpp": [NOTICE, "#pragma once", f"#include <{c_header}>",
                       *fortran_sentinels.header(family, no_conversion),
                       *object_tables(abi, handles)],
        "entries.cpp": source(headers, [line for definition, name in library.entries.items()
                                        for line in definition.lines(name)]),
        "objects.cpp": source(["arguments", "objects"],
                              [*fortran_sentinels.definitions(family, no_conversion), *objects]),
        "twins.txt": [f"{plain} {twin}" for plain, twin in library.twins.items()],
        "aliases.ld": [f"{name} = {meant};" for name, meant in aliases.items()],
    }


def source(headers: list[str], definitions: list[str]) -> list[str]:
    return [NOTICE, *(f'#include "fortran/{name}.hpp"' for name in headers),
            "using namespace weft::adapter;", "using namespace weft::fortran;",
            "#pragma GCC visibility push(default)", 'extern "C" {', *definitions, "}",
            "#pragma GCC visibility pop"]
