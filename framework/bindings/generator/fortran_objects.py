"""What the modules of another family leave to its library, under the names that gfortran gives."""

from __future__ import annotations

from . import fortran_sizeof
from .fortran import Definition
from .fortran_families import Family, Module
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
            found.update({re_prefixed(pattern, prefix).format(kind): comparison(operator)
                          for pattern in patterns})
    for name, size in type_sizes(module, family).items():
        found[f"__copy_{name}"] = Definition("void", ("const void* from", "void* to"),
                                             (f"std::memcpy(to, from, {size});",))
    return found


def re_prefixed(pattern: str, prefix: str) -> str:
    """The operators for a type of MPIX_ are named so too."""
    return prefix + pattern[3:] if pattern.startswith("mpi_") else pattern


def definitions(family: Family, handles: dict[str, int]) -> tuple[list[str], dict[str, str]]:
    """The C++, and the aliases. A program may copy a variable, so that is never an alias."""
    lines: list[str] = []
    aliases: dict[str, str] = {}
    compiled: dict[Definition, str] = {}
    tables = []
    handles = handles | {name: handles[meant] for name, meant in family.handle_synonyms.items()}
    for module in family.modules:
        start = f"__{module.name}_MOD_"
        for name, definition in procedures(module, family).items():
            if compiled.setdefault(definition, start + name) != start + name:
                aliases[start + name] = compiled[definition]
        aliases.update({f"{start}{twin}mpi_{name}": f"mpi_{name}_"
                        for name in module.procedures for twin in ("", "p")})
        for name, size in type_sizes(module, family).items():
            tables += [f"alignas(8) char {start}__def_init_{name}[{size}];",
                       f"void {start}__copy_{name}(const void*, void*);",
                       f"TypeTable {start}__vtab_{name}{{{type_hash(name)}, {size}, nullptr, "
                       f"{start}__def_init_{name}, {start}__copy_{name}}};"]
        for prefix in filter(None, (start, family.constant_prefix) * module.constants):
            lines += [f"int {prefix}{name.lower()} = static_cast<int>({number});"
                      for name, number in handles.items()]
    for definition, name in compiled.items():
        lines += definition.lines(name)
    return lines + tables, aliases
