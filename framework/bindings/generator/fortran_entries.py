"""Writes the C++ functions that Fortran programs call. They serve every family's ABI."""

from __future__ import annotations

import re

from .fortran import (Definition, has_error_code, is_choice, is_command_line, is_text,
                      keeps_buffers, parameters_of, takes_only_address, value_of)
from .fortran_buffers import Buffer
from .lengths import length_of
from .model import Parameter, Symbol

# Blanks at the start of these strings count. All others lose them, as all lose those at the end.
VERBATIM = ("comm_name", "type_name", "win_name", "string")
ATTACHING = ("buffer_attach", "comm_attach_buffer", "session_attach_buffer")
BY_KIND = {
    "state": "as_pointer(*{0})",
    "short_state": "as_pointer(*{0})",
    "keyval": "keyval_in(*{0})",
    "weight": "weights_in({0})",
    "pointer": "{0}",
    "ranges": "reinterpret_cast<int(*)[3]>({0})",
    "status": "status_in({0})",
}


def declared(parameter: Parameter, symbol: Symbol, f08: bool) -> str:
    kind = parameter.kind_name
    if is_choice(parameter):
        c_type = "const Descriptor" if f08 else "void"
    elif kind.endswith("_function") or kind == "pointer":
        c_type = "void"
    elif is_text(parameter):
        c_type = "char"
    elif kind in ("attribute", "state"):
        c_type = "MPI_Aint"
    else:
        counts = parameter.kind.counts
        c_type = parameter.kind.declare("", symbol.large).strip() if counts else "int"
    return f"{c_type}* {parameter.name}"


def converted(parameter: Parameter, symbol: Symbol, f08: bool) -> str:
    name, kind, given = parameter.name, parameter.kind_name, parameter.direction == "in"
    others = {p.name: p for p in symbol.parameters}
    if is_command_line(parameter, symbol):
        return "{}"
    if is_choice(parameter):
        passed = buffer(parameter, symbol, f08)
        return f"attached({passed})" if symbol.function.meaning in ATTACHING else passed
    if is_text(parameter):
        return text(parameter, symbol)
    if kind.endswith("_function"):
        old = ", true" if symbol.function.name == "Keyval_create" else ""
        return f"callback<{parameter.kind.declare('', symbol.large)[:-2]}{old}>({name})"
    if kind == "state" and symbol.function.name == "Grequest_start":
        return name
    if name == "buffer_addr" and not f08:
        return f"(static_cast<void>({name}), Discarded())"
    if kind.endswith("attribute"):
        return f"attribute_in(*{name})" if given else (
            f"AttributeOut({name}, keyval_in(*{symbol.parameters[1].name}), flag)")
    if parameter.kind.handle and parameter.is_array:
        length = length_of(parameter, symbol, lambda other: value_of(others[other], f08))
        return f"handles<{parameter.kind.c_type}, {str(not given).lower()}>({name}, {length})"
    if parameter.kind.handle and not given:
        return f"HandleInout<{parameter.kind.c_type}>({name})"
    if kind in ("index", "room"):
        return f"{kind.title()}({name}{', outcount' if parameter.is_array else ''})"
    if name == "array_of_errcodes":
        return f"codes_in({name})"
    if kind in BY_KIND and (kind != "keyval" or given):
        return BY_KIND[kind].format(name)
    return value_of(parameter, f08) if given and not parameter.is_array else name


def buffer(parameter: Parameter, symbol: Symbol, f08: bool) -> str:
    if not f08 or takes_only_address(symbol):
        return value_of(parameter, f08)
    if keeps_buffers(symbol):
        return f"{parameter.name}_.base()"
    use = Buffer(parameter, symbol)
    return f"Gathered(*{parameter.name}, {use.reach()}, {use.written()})"


def text(parameter: Parameter, symbol: Symbol) -> str:
    name, length = parameter.name, f"{parameter.name}_length"
    at_root = "is_root(*root, handle_of<MPI_Comm>(*comm))"
    if parameter.direction != "in":
        return f"TextOut({name}, {length})"
    if parameter.kind_name == "string":
        if any(p.kind_name == "root" for p in symbol.parameters):
            length = f"{at_root} ? {length} : 0"
        return f"TextIn({name}, {length}, {str(name not in VERBATIM).lower()})"
    if name == "argv":
        return f"WordLists({name}, {length}, {at_root} ? 1 : 0).first()"
    maker = "Words" if parameter.kind_name == "strings" else "WordLists"
    return f"{maker}({name}, {length}, {at_root} ? *count : 0)"


def refusal(symbol: Symbol) -> str:
    """Raises the error for a section on the call's own object."""
    sites = [(p.kind_name, value_of(p, True)) for p in symbol.parameters
             if p.kind_name in ("comm", "win", "file") and p.direction != "out"]
    kind, site = sites[0] if sites else ("comm", "MPI_COMM_WORLD")
    return f'refuse_section("{symbol.name}", PMPI_{kind.title()}_call_errhandler, {site})'


def definition(symbol: Symbol, f08: bool, is_adapter_alone: bool) -> Definition:
    parameters = parameters_of(symbol)
    arguments = {p.name: converted(p, symbol, f08)
                 for p in symbol.parameters if p.kind_name != "..."}
    hot = bool(symbol.function.flags & {"hot", "quick"}) and not symbol.large
    if hot and is_adapter_alone:
        arguments = {name: re.sub("^handle_of<", "passed_to_adapter<", text)
                     for name, text in arguments.items()}
    steps = []
    has_sections = f08 and keeps_buffers(symbol) and not takes_only_address(symbol)
    for kept in filter(is_choice, parameters if has_sections else []):
        use = Buffer(kept, symbol)
        described = "".join(f", {value_of(item, f08)}" for item in use.replaceable)
        steps += [f"const Section {kept.name}_(*{kept.name}, {use.reach()}{described});",
                  f"if ({kept.name}_.refused()) {{ return give(ierror, {refusal(symbol)}); }}"]
        arguments.update(zip((item.name for item in use.replaceable),
                             (f"{kept.name}_.type()", f"{kept.name}_.count()")))
    call = f"{symbol.name}({', '.join(arguments.values())})"
    declarations = [declared(parameter, symbol, f08) for parameter in parameters]
    if has_error_code(symbol):
        declarations.append("int* ierror")
        steps += [f"const int result_ = {call};", "give(ierror, result_);"]
    else:
        steps.append(f"{'return ' if symbol.function.result else ''}{call};")
    declarations += [f"size_t {p.name}_length" for p in parameters if is_text(p)]
    result = symbol.result_type if symbol.function.result else "void"
    return Definition(result, tuple(declarations), tuple(steps), hot)


def extension(name: str, count: int, comm_position: int | None) -> Definition:
    """C answers an inquiry, which has no position, and refuses any other extension."""
    parameters = tuple(f"[[maybe_unused]] int* argument{index + 1}" for index in range(count))
    passed = []
    if comm_position:
        passed = [("long", "0")] * (comm_position - 1)
        passed.append(("MPI_Comm", f"handle_of<MPI_Comm>(*argument{comm_position})"))
    elif comm_position is None and count:
        passed = [("int", "*argument1"), ("int*", "argument2")]
    declaration = f"extern int {name}({', '.join(c_type for c_type, _ in passed)});"
    call = f"{name}({', '.join(value for _, value in passed)})"
    if name == "MPIX_Request_is_complete":
        return Definition("int", parameters, (declaration, f"return {call} == MPI_SUCCESS;"))
    return Definition("void", (*parameters, "int* ierror"), (declaration, f"give(ierror, {call});"))
