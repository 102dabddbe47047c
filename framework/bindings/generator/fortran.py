"""Which of the table's functions and parameters Fortran has, and what its procedures are called."""

from __future__ import annotations

from dataclasses import dataclass

from .model import Function, Parameter, Symbol, Table

# Deprecated before mpi_f08 was defined.
OLD = ("Attr_", "Keyval_")


@dataclass(frozen=True)
class Definition:
    """A C++ function without its name. Procedures whose definitions are equal share their code."""

    result: str
    parameters: tuple[str, ...]
    steps: tuple[str, ...]
    hot: bool = False
    """Whether its conversions are inlined. For the others that would be slow to compile."""

    def lines(self, name: str) -> list[str]:
        attribute = "[[gnu::flatten]] " * self.hot
        return [f"{attribute}{self.result} {name}({', '.join(self.parameters)}) {{",
                *(f"  {step}" for step in self.steps), "}"]


def functions_of(table: Table, f08: bool) -> list[Function]:
    return [function for function in table.functions if "cast" not in function.flags
            and not function.name.startswith(("T_", *OLD) if f08 else "T_")]


def is_command_line(parameter: Parameter, symbol: Symbol) -> bool:
    return parameter.name in ("argc", "argv") and symbol.function.name != "Comm_spawn"


def parameters_of(symbol: Symbol) -> list[Parameter]:
    return [p for p in symbol.parameters if p.kind_name != "..." and not is_command_line(p, symbol)]


def is_choice(parameter: Parameter) -> bool:
    return parameter.kind_name in ("data", "buffer")


def is_text(parameter: Parameter) -> bool:
    return parameter.kind_name.startswith("string")


def has_error_code(symbol: Symbol) -> bool:
    return not symbol.function.result and symbol.function.name != "Pcontrol"


def takes_only_address(symbol: Symbol) -> bool:
    name = symbol.function.name
    return name in ("Get_address", "Free_mem", "Win_detach") or name.endswith("_end")


def keeps_buffers(symbol: Symbol) -> bool:
    """Whether its buffers are in use after it returns, or only their addresses matter."""
    return (any(p.kind_name in ("request", "win") for p in symbol.parameters)
            or symbol.function.name.endswith(("_begin", "attach", "attach_buffer"))
            or takes_only_address(symbol))


def has_cptr_form(symbol: Symbol) -> bool:
    """Whether mpif.h and the mpi module have a second procedure, which gives a TYPE(C_PTR)."""
    return any(parameter.name == "baseptr" for parameter in symbol.parameters)


def value_of(parameter: Parameter, f08: bool) -> str:
    """The C++ expression for a single value that Fortran passes in."""
    if is_choice(parameter):
        return f"buffer_in({parameter.name}{'->base' if f08 else ''})"
    if parameter.kind.handle:
        return f"handle_of<{parameter.kind.c_type}>(*{parameter.name})"
    return f"*{parameter.name}"


def specific_name(symbol: Symbol, f08: bool) -> str:
    """The standard's name for a procedure, by which a profiler can replace it."""
    if not f08:
        return symbol.name
    return symbol.name + ("_f08ts" if any(map(is_choice, symbol.parameters)) else "_f08")
