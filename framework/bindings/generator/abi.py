"""Writes another ABI's symbols: each converts its arguments and calls ours."""

from __future__ import annotations

from .abi_description import Abi
from .abi_domains import domain_of, native_type
from .bindings import NOTICE, PRIVATE_PREFIX
from .kinds import CHOICES, KINDS
from .lengths import length_of
from .model import Parameter, Symbol

# What is tried before these calls, for arguments that have no like in our ABI. See abi/special.hpp.
BEFOREHAND = {"MPI_Comm_split_type": "split_by_own_type",
              "MPI_Type_create_struct": "create_struct_with_bounds"}
# What follows the calls of these meanings, to convert the constants that they give untyped.
AFTERWARDS = {
    "comm_get_attr": "convert_attribute({1}, {2}, {3})",
    "win_get_attr": "convert_attribute({1}, {2}, {3})",
    "type_get_contents": "convert_contents({0}, array_of_integers)",
    "buffer_detach": "convert_detached(buffer_addr)",
    "comm_detach_buffer": "convert_detached(buffer_addr)",
    "session_detach_buffer": "convert_detached(buffer_addr)",
    "get_version": "*version = MPI_VERSION; *subversion = MPI_SUBVERSION",
    # The standard's answer for an ABI that is not its own.
    "abi_get_version": "*abi_major = *abi_minor = -1",
}


def converted_text(parameter: Parameter, symbol: Symbol, abi: Abi) -> str:
    """A string that the call writes, where the program has less room for it than we would fill."""
    limit = parameter.length.removeprefix("MPI_")
    if limit not in abi.values or abi.values[limit] >= abi.our_value(limit):
        return parameter.name
    length = "resultlen" if any(p.name == "resultlen" for p in symbol.parameters) else "nullptr"
    return f"ShortText<{abi.our_value(limit)}>({parameter.name}, {parameter.length}, {length})"


def converted(parameter: Parameter, symbol: Symbol, abi: Abi) -> str:
    name, kind = parameter.name, parameter.kind_name
    if kind in ("data", "buffer"):
        # It gives the pointer back as a number, which the program may compare with its constants.
        return name if symbol.name == "MPI_Get_address" else f"buffer_in({name})"
    if kind == "weight":
        return f"weights_in({name})"
    if kind == "string":
        return converted_text(parameter, symbol, abi)
    if kind.endswith("_function"):
        c_type = (symbol.large and parameter.kind.large_type) or parameter.kind.c_type
        return f"Closure<call_{c_type.removesuffix('*')}>::entry_for({name})"
    if kind == "status":
        if parameter.is_array:
            return f"Statuses({name}, {parameter.length})"
        return f"Status{parameter.direction.title()}({name})"
    if symbol.name == "MPI_Error_string" and kind == "code":
        return f"with_latest_reason({name})"
    domain = domain_of(kind, parameter.kind)
    if not domain or (parameter.length == "*" and kind in ("rank", *CHOICES)):
        return name
    if parameter.is_array:
        counted = next((p for p in symbol.parameters if p.name == parameter.length), None)
        length = length_of(parameter, symbol, lambda other: other)
        if counted is not None and counted.is_reference:
            length = f"({length} ? *{length} : 0)"
        return f"array<domain::{domain}>({name}, {length})"
    verb = {"in": "in", "out": "Out", "inout": "Inout"}[parameter.direction]
    return f"{verb}<domain::{domain}>({name})"


def given_back(parameter: Parameter) -> str:
    """An argument of ours, for a callback of the program's."""
    if parameter.kind_name == "status":
        return f"LentStatus({parameter.name})"
    domain = domain_of(parameter.kind_name, parameter.kind)
    verb = "Lent" if parameter.is_reference else "out"
    return f"{verb}<domain::{domain}>({parameter.name})" if domain else parameter.name


def caller(callback: Symbol) -> str:
    """The function that the library calls in place of one of the program's."""
    parameters = [p for p in callback.parameters if p.kind_name != "..."]
    declared = ", ".join(native_type(p.c_declaration(callback.large)) for p in parameters)
    call = f"function({', '.join(map(given_back, parameters))})"
    return (f"static {callback.result_type} call_{callback.name}({callback.name}* function, "
            f"{declared}) {{ "
            f"return {call if callback.function.result else f'in<domain::Code>({call})'}; }}")


def body(symbol: Symbol, abi: Abi) -> list[str]:
    function = symbol.function
    parameters = [p for p in symbol.parameters if p.kind_name != "..."]
    names = [p.name for p in parameters]
    if "cast" in function.flags:
        verb, kind = (("to_int", parameters[0].kind_name) if function.result == "int"
                      else ("from_int", function.result))
        return [f"  return {verb}<domain::{domain_of(kind, KINDS[kind])}>({names[0]});"]
    arguments = ", ".join(converted(parameter, symbol, abi) for parameter in parameters)
    call = f"{PRIVATE_PREFIX}{symbol.name}({arguments})"
    if function.result:
        return [f"  return {call};"]
    lines = []
    if special := BEFOREHAND.get(symbol.name):
        lines += [f"  if (const auto done_ = {special}({', '.join(names)})) {{",
                  "    return *done_;", "  }"]
    lines.append(f"  const int result_ = {call};")
    if function.meaning in AFTERWARDS:
        step = AFTERWARDS[function.meaning].format(*names)
        lines.append(f"  if (result_ == MPI_SUCCESS) {{ {step}; }}")
    return [*lines, "  return out<domain::Code>(result_);"]


def with_twin(name: str, parameters: str, statement: str) -> list[str]:
    """Only the names that look like MPI's have a twin for profilers."""
    if not name.startswith(("MPI_", "MPIX_")):
        return [f"int {name}({parameters}) {{ {statement} }}"]
    return [f"int P{name}({parameters}) {{ {statement} }}",
            f'[[gnu::weak, gnu::alias("P{name}")]] int {name}({parameters});']


def extensions(abi: Abi) -> list[str]:
    by_name = {symbol.name: symbol for symbol in abi.ours.symbols}
    lines = [f'[[gnu::weak, gnu::alias("P{meant}")]] '
             f"{by_name[meant].prototype(prefix).replace(meant, name, 1)};"
             for name, meant in abi.aliases.items() for prefix in ("", "P")]
    for name in abi.denials:
        lines += with_twin(name, "", "return 0;")
    for name, position in abi.lacks.items():
        # Every argument before the communicator is passed as a long is.
        parameters = "long, " * (position - 1) + "MPI_Comm comm" if position else ""
        comm = "comm" if position else "MPI_COMM_NULL"
        lines += with_twin(name, parameters, f'return refuse("{name}", {comm});')
    return lines


def variables(abi: Abi) -> list[str]:
    """A program may copy them into itself, so they have the sizes that it was linked with."""
    lines = [f"alignas({min(size & -size, 32)}) char {name}[{size}];"
             for name, size in abi.data.items()]
    numbers = {symbol: abi.our_value(name) for name, symbol in abi.objects.items()}
    rows = ", ".join(f"{{{symbol}, {number}}}" for symbol, number in numbers.items())
    return [*lines, f"void {PRIVATE_PREFIX}MPI_serve_other_abi();",
            "[[gnu::constructor(101)]] static void start() {", f"  know_objects({{{rows}}});",
            f"  {PRIVATE_PREFIX}MPI_serve_other_abi();", "}"]


def symbols(abi: Abi) -> list[str]:
    lines = [NOTICE, '#include "abi/special.hpp"', '#include "abi/status.hpp"',
             '#include "adapter/closure.hpp"', '#include "adapter/lengths.hpp"',
             "using namespace weft::abi;", "using namespace weft::adapter;",
             *(caller(symbol) for callback in abi.ours.callbacks for symbol in callback.symbols),
             "#pragma GCC visibility push(default)", 'extern "C" {']
    for symbol in abi.ours.symbols:
        # The others call their conversions, which keeps this file quick to compile.
        flags = symbol.function.flags
        flat = "[[gnu::flatten]] " * bool(flags & {"hot", "quick", "cast"} and not symbol.large)
        lines += [f"{native_type(symbol.prototype(PRIVATE_PREFIX))};",
                  f"{flat}{symbol.prototype('P')} {{", *body(symbol, abi), "}",
                  f'[[gnu::weak, gnu::alias("P{symbol.name}")]] {symbol.prototype()};']
    return [*lines, *extensions(abi), *variables(abi), "}"]
