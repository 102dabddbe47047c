"""Writes a folder's C symbols, and the declarations of the meanings that they call."""

from __future__ import annotations

from .arguments import Argument, arguments_of
from .kinds import KINDS
from .model import Symbol, Function, Table
from .profile_notes import HEADER, is_counted, notes_after, notes_before

NOTICE = "// Generated from framework/bindings/table. Edit that, not this."
# The library of another ABI has the standard's names itself, and reaches ours by these.
PRIVATE_PREFIX = "weft_"


def declarations(functions: list[Function]) -> list[str]:
    """The header calls/<folder>.hpp."""
    classes = sorted({kind.lookup.partition("::")[0] for kind in KINDS.values() if kind.lookup})
    meanings = dict.fromkeys(declaration(symbol) for function in functions
                             if "cast" not in function.flags for symbol in function.symbols)
    return [NOTICE, "#pragma once", "", "#include <mpi.h>", "",
            '#include "mpi/base/arrays.hpp"', "", "namespace weft {", "",
            "using Count = std::int64_t;", "struct Buffer;", "struct Form;",
            *(f"class {name};" for name in classes), "", "namespace calls {", "",
            *meanings, "", "}  // namespace calls", "}  // namespace weft"]


def declaration(symbol: Symbol) -> str:
    result = symbol.result_type if symbol.function.result else "void"
    parameters = ", ".join(argument.declaration for argument in arguments_of(symbol))
    return f"{result} {symbol.function.meaning}({parameters});"


def definitions(folder: str, functions: list[Function]) -> list[str]:
    symbols = [symbol for function in functions for symbol in function.symbols]
    built = [symbol for symbol in symbols if "unsupported" not in symbol.function.flags]
    headers = {argument.header for symbol in built for argument in arguments_of(symbol)} - {""}
    headers |= {f"calls/{folder}.hpp", "bindings/checks.hpp", HEADER} if built else set()
    lines = [NOTICE, *(f'#include "{name}"' for name in sorted(headers | {"mpi/error/raise.hpp"})),
             "", "using namespace weft;", "", 'extern "C" {']
    if built != symbols:
        lines.append('#pragma GCC diagnostic ignored "-Wunused-parameter"')
    for symbol in symbols:
        flags = symbol.function.flags
        flat = ", gnu::flatten" * ("quick" in flags or ("hot" in flags and not symbol.large))
        if "quick" in flags:
            # It is a dozen instructions, so one more cache line to fetch would show.
            flat += ", gnu::aligned(64)"
            lines += ["", f"[[gnu::cold, gnu::noinline]] static {symbol.prototype('checked_')} {{",
                      *indent(body(symbol)), "}"]
        lines += ["", f'[[gnu::visibility("default"){flat}]] {symbol.prototype("P")} {{',
                  *indent(quick_body(symbol) if "quick" in flags else body(symbol)), "}",
                  f'[[gnu::visibility("default"), gnu::weak, gnu::alias("P{symbol.name}")]]',
                  f"{symbol.prototype()};",
                  f'[[gnu::visibility("default"), gnu::alias("P{symbol.name}")]]',
                  f"{symbol.prototype(PRIVATE_PREFIX)};"]
    return [*lines, "", "}"]


def body(symbol: Symbol) -> list[str]:
    function = symbol.function
    if "unsupported" in function.flags:
        return [f'return raise_unsupported("{symbol.name}", {error_site(symbol)});']
    if "cast" in function.flags:
        return [f"return cast_handle<{symbol.result_type}>({function.parameters[0].name});"]
    arguments = arguments_of(symbol)
    call = call_of(symbol, arguments)
    if function.result:
        return [f"return {call}"]
    inside = f'const {"ProgramCall" if is_counted(symbol) else "Inside"} inside("{symbol.name}");'
    gated = "ungated" not in function.flags
    anytime = "anytime" in function.flags
    held = [*(["const AnytimeLock lock;"] if anytime else []), inside]
    if "beside" in function.flags:
        held = [f'const Beside beside("{symbol.name}");']
    return [*(held if gated else []), "try {",
            *indent([*([] if anytime else ["require_running();"]), *checks(arguments),
                     *notes_before(symbol), call, *notes_after(symbol),
                     *(line for argument in arguments for line in argument.after),
                     "return MPI_SUCCESS;"]),
            "} catch (const std::exception&) {",
            *indent([*([] if gated else held),
                     f"return raise_current_error({error_site(symbol)});"]), "}"]


def quick_body(symbol: Symbol) -> list[str]:
    """Answers with no gate if the arguments are sound, and otherwise leaves it to the full body."""
    arguments = arguments_of(symbol)
    objects = [p for p in symbol.parameters if p.kind.lookup]
    faults = [*([] if "anytime" in symbol.function.flags else ["!mpi_running"]),
              *(f"{p.name}_found == nullptr" for p in objects),
              *(f"{p.name} == nullptr" for p in symbol.parameters if p.is_reference)]
    return [*(f"auto* const {p.name}_found = {p.kind.handle}_handles.find_ungated({p.name});"
              for p in objects),
            f"if ({' || '.join(faults)}) [[unlikely]] {{",
            f"  return checked_{symbol.name}({', '.join(p.name for p in symbol.parameters)});", "}",
            *(f"{p.kind.object_type} {p.name}_ = *{p.name}_found;" for p in objects),
            *checks([argument for argument in arguments if not argument.header]),
            call_of(symbol, arguments),
            *(line for argument in arguments for line in argument.after), "return MPI_SUCCESS;"]


def call_of(symbol: Symbol, arguments: list[Argument]) -> str:
    return f"calls::{symbol.function.meaning}({', '.join(a.expression for a in arguments)});"


def checks(arguments: list[Argument]) -> list[str]:
    ordered = sorted(arguments, key=lambda argument: not argument.names_ranks)
    return [line for argument in ordered for line in argument.before]


def error_site(symbol: Symbol) -> str:
    """The ErrorSite whose handler serves the call."""
    if "returning" in symbol.function.flags:
        return "ErrorSite::caller()"
    given = [p for p in symbol.parameters if p.direction != "out" and not p.is_array]
    if "on_file" in symbol.function.flags:
        files = [p.name for p in given if p.kind_name == "file"]
        return f"ErrorSite({files[0] if files else 'MPI_FILE_NULL'})"
    sites = [p for p in given if p.kind_name in ("comm", "win", "session")]
    sites += [p for p in given if p.kind_name == "errhandler" and p.direction == "in"]
    return f"ErrorSite({sites[0].name if sites else ''})"


def unsupported_list(table: Table) -> list[str]:
    """The header unsupported_functions.hpp."""
    names = sorted(s.name for s in table.symbols if "unsupported" in s.function.flags)
    return [NOTICE, "#pragma once", "", "#include <array>", "", "namespace weft {", "",
            f"inline constexpr std::array<const char*, {len(names)}> unsupported_functions{{",
            *(f'    "{name}",' for name in names), "};", "", "}  // namespace weft"]


def indent(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]
