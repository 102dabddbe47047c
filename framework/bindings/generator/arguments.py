"""How each C parameter reaches a call's meaning, and what is checked on the way."""

from __future__ import annotations

from dataclasses import dataclass, field

from .kinds import KINDS, POINTERS
from .model import Symbol, Parameter


@dataclass
class Argument:
    """One parameter of a meaning. `before` and `after` are statements round the call."""

    declaration: str
    expression: str
    before: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    header: str = ""
    names_ranks: bool = False
    """Whether it is a communicator or a window, which must be looked up before ranks are."""


def arguments_of(symbol: Symbol) -> list[Argument]:
    arguments = []
    remaining = list(symbol.function.parameters)
    while remaining:
        parameter = remaining.pop(0)
        if parameter.kind_name == "data" and not parameter.raw:
            arguments.append(data(parameter, remaining.pop(0), remaining.pop(0)))
        elif parameter.large_only and not symbol.large:
            arguments.append(absent(parameter, symbol))
        elif parameter.kind_name != "...":
            arguments.append(argument(parameter, symbol))
    if "told_form" in symbol.function.flags:
        arguments.append(Argument("bool large", str(symbol.large).lower()))
    return with_form(arguments, symbol.function.mode) if symbol.function.mode else arguments


def with_form(arguments: list[Argument], mode: str) -> list[Argument]:
    """Folds the parameters by which a collective's three functions differ into one Form."""
    shared = len(arguments) - ("blocking", "nonblocking", "persistent").index(mode)
    folded = arguments[shared:]
    form = Argument("Form form", f"Form{{Form::{mode}, {'request' if folded else 'nullptr'}}}",
                    header="mpi/collective/form.hpp")
    form.before = [line for argument in folded for line in argument.before]
    if mode == "persistent":
        form.before.append("static_cast<void>(info_);")
    return [*arguments[:shared], form]


def argument(parameter: Parameter, symbol: Symbol) -> Argument:
    name, kind = parameter.name, parameter.kind
    passed = Argument(parameter.c_declaration(symbol.large), name)
    if kind.counts and parameter.direction == "in":
        passed.declaration = f"{'CountArray' if parameter.is_array else 'Count'} {name}"
    if parameter.raw or symbol.function.result:
        return passed
    if parameter.length or parameter.kind_name in ("string", "status", *POINTERS):
        passed.before = pointer_checks(parameter, symbol)
    elif parameter.is_reference:
        return reference(parameter, symbol)
    elif kind.lookup:
        return Argument(f"{kind.object_type} {name}", f"{name}_", header=kind.header,
                        before=[f"{kind.object_type} {name}_ = {lookup(parameter, symbol)};"],
                        names_ranks=parameter.has_ranks)
    else:
        passed.before = value_checks(parameter, symbol)
    return passed


def lookup(parameter: Parameter, symbol: Symbol) -> str:
    """A hot call's second datatype is usually its first, which need not be looked up again."""
    found = parameter.kind.lookup.format(parameter.name)
    first = next(other for other in symbol.parameters if other.kind_name == parameter.kind_name)
    if first is parameter or "hot" not in symbol.function.flags:
        return found
    return f"{parameter.name} == {first.name} ? {first.name}_ : {found}"


def data(buffer: Parameter, count: Parameter, datatype: Parameter) -> Argument:
    name, committed = buffer.name, KINDS["committed"]
    return Argument(f"const Buffer& {name}", f"{name}_", header=committed.header, before=[
        f"const Buffer {name}_ = checked_buffer({name}, {count.name}, "
        f'type_of_items({count.name}, {datatype.name}, "{datatype.name}"), "{name}");'])


def absent(parameter: Parameter, symbol: Symbol) -> Argument:
    """Stands in for a parameter that only the `_c` form has."""
    declaration = argument(parameter, Symbol(symbol.function, True)).declaration
    if parameter.is_reference:
        return Argument(declaration, f"{parameter.name}_", [f"Count {parameter.name}_ = 0;"])
    return Argument(declaration, "{}")


def reference(parameter: Parameter, symbol: Symbol) -> Argument:
    name, kind = parameter.name, parameter.kind
    check = f'require_pointer({name}, "{name}");'
    if not kind.counts:
        return Argument(f"{kind.c_type}& {name}", f"*{name}", [check])
    if symbol.large or kind.c_type != "int":
        return Argument(f"Count& {name}", f"*{name}", [check])
    first = f"*{name}" if parameter.direction == "inout" else "0"
    narrowed = f"int_or_undefined({name}_)" if kind.negative else f'int_or_fail({name}_, "{name}")'
    return Argument(f"Count& {name}", f"{name}_", [check, f"Count {name}_ = {first};"],
                    [f"*{name} = {narrowed};"])


def pointer_checks(parameter: Parameter, symbol: Symbol) -> list[str]:
    name = parameter.name
    may_be_null = (parameter.kind_name, parameter.direction) == ("status", "out") or (
        parameter.kind_name in POINTERS and parameter.direction == "in")
    if may_be_null or parameter.length == "*":
        return []
    length = next((p for p in symbol.parameters if p.name == parameter.length), None)
    if length is None:
        return [f'require_pointer({name}, "{name}");']
    return [f'require_array({name}, {"*" if length.is_reference else ""}{length.name}, "{name}");']


def value_checks(parameter: Parameter, symbol: Symbol) -> list[str]:
    name = parameter.name
    allowed = ", ".join(f"MPI_{constant}" for constant in parameter.allows)
    if parameter.kind.negative:
        return [f'require_natural({name}, {parameter.kind.negative}, "{name}");']
    if parameter.kind_name == "tag":
        return [f'require_tag<{allowed}>({name}, "{name}");']
    if parameter.kind_name not in ("rank", "root"):
        return []
    scope = next(p for p in symbol.parameters if p.has_ranks)
    size = f"{scope.name}_.{'peer_count' if scope.kind_name == 'comm' else 'ranks'}()"
    inter = f"{scope.name}_.is_inter(), " if parameter.kind_name == "root" else ""
    return [f'require_{parameter.kind_name}<{allowed}>({name}, {size}, {inter}"{name}");']
