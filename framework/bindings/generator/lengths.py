"""The lengths of arrays that an adapter must convert, as C++ in terms of the caller's arguments."""

from __future__ import annotations

from typing import Callable

from .model import Parameter, Symbol


def length_of(array: Parameter, symbol: Symbol, value: Callable[[str], str]) -> str:
    """`value` gives the expression for a parameter's value. See adapter/lengths.hpp."""
    if array.name in ("sendtypes", "recvtypes"):
        if "eighbor" in symbol.name:
            direction = "outgoing" if array.name == "sendtypes" else "incoming"
            return f"neighbors({value('comm')}).{direction}"
        unused = f"{value('sendbuf')} == MPI_IN_PLACE ? 0 : " if array.name == "sendtypes" else ""
        return f"({unused}peers({value('comm')}))"
    if array.name == "array_of_info":
        return f"(is_root({value('root')}, {value('comm')}) ? {value('count')} : 0)"
    return value(array.length)
