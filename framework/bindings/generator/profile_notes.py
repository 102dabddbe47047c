"""What a binding tells the profile, as far as its parameters say. The meanings note the rest."""

from __future__ import annotations

from .model import Symbol

HEADER = "mpi/profile/notes.hpp"


def is_counted(symbol: Symbol) -> bool:
    """Those that are not may run beside another thread's call, or without the gate."""
    return not symbol.function.flags & {"ungated", "beside", "quick", "returning"}


def notes_before(symbol: Symbol) -> list[str]:
    """Between the checks and the meaning."""
    names = {p.name for p in symbol.parameters}
    data = next((p for p in symbol.parameters if p.kind_name == "data" and not p.raw), None)
    size = f"{data.name}_.size()" if data else "bytes_of(partitions, count, datatype_.size)"
    if "dest" in names and "comm" in names and (data or "partitions" in names):
        return when_profiling(f"note_shipment({size}, comm_, dest);")
    if "target_rank" in names:
        size = ("bytes_of(1, target_count, target_datatype_.size)" if "target_count" in names
                else "datatype_.size")
        only_reads = next(p.direction for p in symbol.parameters if p.name == "origin_addr")
        note = "note_fetch" if only_reads == "out" else "note_shipment"
        return when_profiling(f"{note}({size}, win_.communicator(), target_rank);")
    if data and "fh" in names:
        return when_profiling(f"note_bytes({size});")
    return []


def notes_after(symbol: Symbol) -> list[str]:
    """Once the meaning has succeeded."""
    function = symbol.function
    names = {p.name for p in symbol.parameters}
    if not any(p.name == "request" and p.direction == "out" for p in symbol.parameters):
        return []
    receives = "source" in names
    persistent = function.name.endswith("_init")
    # A send has to stay within two instructions, and its wait finds the peer by itself.
    if not (receives or persistent or function.mode):
        return []
    traits = f"{{.receives = {receives}, .persistent = {persistent}}}".lower()
    return when_profiling(*(["note_peer(comm_, source);"] if receives else []),
                          f"note_request(*request, {traits});")


def when_profiling(*statements: str) -> list[str]:
    return ["if (profiling) [[unlikely]] {", *(f"  {line}" for line in statements), "}"]
