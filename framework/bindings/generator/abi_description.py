"""Reads abi/NAME/abi.def: how another library's ABI differs. Its grammar is in ../README.md."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

from .model import Constants, Table, TableError
from .reader import read_entries


@dataclass
class Abi:
    name: str
    ours: Table
    values: dict[str, int] = field(default_factory=dict)
    """The constants that differ, without MPI_. A handle that has an object has Fortran's value."""
    besides: dict[str, str] = field(default_factory=dict)
    """The C types of the constants that the standard does not have."""
    objects: dict[str, str] = field(default_factory=dict)
    """The symbols whose addresses are predefined handles."""
    data: dict[str, int] = field(default_factory=dict)
    """The size of each exported variable, those objects included."""
    aliases: dict[str, str] = field(default_factory=dict)
    denials: list[str] = field(default_factory=list)
    lacks: dict[str, int] = field(default_factory=dict)
    """Extensions, each with the position of its communicator, or 0."""

    @property
    def table(self) -> Table:
        """Our functions, with that library's constants."""
        constants = [replace(group, values={name: self.values.get(name, own)
                                            for name, own in group.values.items()})
                     for group in self.ours.constants]
        constants += [Constants(c_type, "Not in the standard", {name: self.values[name]})
                      for name, c_type in self.besides.items()]
        return replace(self.ours, constants=constants)

    def our_value(self, name: str) -> int:
        """A constant that Weft does not have keeps its number, which is nothing to Weft."""
        groups = (*self.ours.constants, *self.ours.extension_constants)
        ours = [group.values[name] for group in groups if name in group.values]
        return ours[0] if ours else self.values[name]

    def is_standard(self, name: str) -> bool:
        return any(name in group.values for group in self.ours.constants)

    def add_constant(self, text: str, c_type: str = "") -> str:
        name, _, value = text.partition("=")
        if not self.is_standard(name):
            if not c_type:
                raise TableError(f"the table has no constant {name}")
            self.besides[name] = c_type
        self.values[name] = int(value, 0)
        return name

    def add_entry(self, text: str) -> None:
        match text.split():
            case ["values", *pairs]:
                for pair in pairs:
                    self.add_constant(pair)
            case ["besides", c_type, *pairs]:
                for pair in pairs:
                    self.add_constant(pair, c_type)
            case ["objects", c_type, size, prefix, *handles]:
                for pair, _, ending in (handle.partition(":") for handle in handles):
                    name = self.add_constant(pair, c_type)
                    self.objects[name] = prefix + (ending or name.lower())
                    self.data[self.objects[name]] = int(size)
            case ["data", size, *names]:
                self.data.update(dict.fromkeys(names, int(size)))
            case ["aliases", *pairs]:
                for name, _, meant in (pair.partition("=") for pair in pairs):
                    self.aliases[name] = meant or name.replace("MPIX_", "MPI_")
            case ["denials", *names]:
                self.denials += names
            case ["lacks", position, *names]:
                self.lacks.update(dict.fromkeys(names, int(position)))
            case _:
                raise TableError(f"cannot read '{text}'")


def read_abis(folder: Path, table: Table) -> dict[str, Abi]:
    abis = {}
    for path in sorted(folder.glob("*/abi.def")):
        abi = abis[path.parent.name] = Abi(path.parent.name, table)
        read_entries(path, abi.add_entry)
    return abis
