"""What the table says, once it is read."""

from __future__ import annotations

from dataclasses import dataclass

from .kinds import KINDS, Kind


class TableError(Exception):
    """A mistake in the table."""


@dataclass(frozen=True)
class Parameter:
    name: str
    kind_name: str
    kind: Kind
    direction: str = "in"
    length: str = ""
    """For an array or an output string: a parameter, a constant, or * if the call implies it."""
    raw: bool = False
    large_only: bool = False
    allows: tuple[str, ...] = ()

    @property
    def is_array(self) -> bool:
        return bool(self.length) and self.kind_name != "string" and "{}" not in self.kind.c_type

    @property
    def is_reference(self) -> bool:
        """Whether C passes the address of a single value."""
        by_address = self.direction != "in" or self.kind_name == "status"
        return by_address and not self.is_array and not self.kind.c_type.endswith(("*", "]"))

    @property
    def is_checked_value(self) -> bool:
        return self.direction == "in" and not self.raw and not self.length

    @property
    def has_ranks(self) -> bool:
        """Whether ranks can be checked against it."""
        return self.kind_name in ("comm", "win") and self.is_checked_value

    def c_declaration(self, large: bool) -> str:
        pattern = "{type} {name}"
        if self.is_array:
            pattern = "{type} {name}[]"
        elif self.is_reference:
            pattern = "{type}* {name}"
        if self.direction == "in" and (
                self.is_array or self.kind_name in ("data", "buffer", "string", "status")):
            pattern = "const " + pattern
        return self.kind.declare(self.name, large, pattern)


@dataclass(frozen=True)
class Function:
    """A function or a callback type. `name` lacks the MPI_ or MPIX_ prefix."""

    name: str
    parameters: tuple[Parameter, ...]
    flags: frozenset[str]
    result: str
    """A kind, "void", or nothing for an error code."""
    meaning: str
    mode: str = ""
    """Which of a collective's three functions this is."""

    @property
    def is_extension(self) -> bool:
        return "extension" in self.flags

    @property
    def symbols(self) -> list[Symbol]:
        has_large = "twin" in self.flags or any(p.kind.large_type for p in self.parameters)
        return [Symbol(self, False), Symbol(self, True)] if has_large else [Symbol(self, False)]


@dataclass(frozen=True)
class Symbol:
    """One C symbol: the plain form of a function, or its `_c` form."""

    function: Function
    large: bool

    @property
    def name(self) -> str:
        prefix = "MPIX_" if self.function.is_extension else "MPI_"
        return f"{prefix}{self.function.name}{'_c' if self.large else ''}"

    @property
    def parameters(self) -> list[Parameter]:
        return [p for p in self.function.parameters if self.large or not p.large_only]

    @property
    def result_type(self) -> str:
        result = self.function.result or "int"
        return KINDS[result].c_type if result in KINDS else result

    def prototype(self, prefix: str = "") -> str:
        parameters = ", ".join(p.c_declaration(self.large) for p in self.parameters) or "void"
        return f"{self.result_type} {prefix}{self.name}({parameters})"


@dataclass(frozen=True)
class Constants:
    """Constants of one type and purpose. Their names lack the MPI_ or MPIX_ prefix."""

    c_type: str
    title: str
    values: dict[str, int]
    is_extension: bool = False


@dataclass(frozen=True)
class Table:
    constants: list[Constants]
    """The standard's."""
    extension_constants: list[Constants]
    callbacks: list[Function]
    folders: dict[str, list[Function]]

    @property
    def proposed_constants(self) -> dict[str, int]:
        """The extensions' integers, which also have names with MPI_."""
        return {name: value for group in self.extension_constants if group.c_type == "int"
                for name, value in group.values.items()}

    @property
    def standard(self) -> Table:
        folders = {folder: [function for function in functions if not function.is_extension]
                   for folder, functions in self.folders.items()}
        return Table(self.constants, [], self.callbacks,
                     {folder: functions for folder, functions in folders.items() if functions})

    @property
    def functions(self) -> list[Function]:
        return [function for functions in self.folders.values() for function in functions]

    @property
    def symbols(self) -> list[Symbol]:
        return [symbol for folder in self.folders.values() for f in folder for symbol in f.symbols]
