"""Reads the table. Its grammar is in ../README.md."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Callable, TypeVar

from .kinds import KINDS, Kind
from .model import Constants, Function, Parameter, Table, TableError

T = TypeVar("T")

FLAGS = {"hot", "unsupported", "anytime", "ungated", "returning", "told_form", "twin", "cast",
         "collective", "on_file", "beside", "quick", "extension"}
ENTRY = re.compile(r"(?P<words>[\w ]+)\((?P<parameters>[^()]*)\)"
                   r"(?: -> (?P<result>\w+))?(?: means (?P<meaning>\w+))?")
PARAMETER = re.compile(r"(?P<words>[\w. ]+?)(?:\[(?P<length>[\w*]+)\])?(?P<allows>(?: \| \w+)*)")
CONSTANTS = re.compile(r'(?P<extension>extension )?(?P<type>[\w *]+) "(?P<title>[^"]+)"'
                       r"(?P<values>(?: \w+=-?\w+)+)")


def read_table(folder: Path) -> Table:
    constants = read_entries(folder / "constants.def", parse_constants)
    kinds = dict(KINDS)
    callbacks = FunctionReader(kinds).read(folder / "callbacks.def")
    for callback in callbacks:
        plain, *large = (f"{symbol.name}*" for symbol in callback.symbols)
        kinds[callback.name] = Kind(plain, "".join(large))
    reader = FunctionReader(kinds)
    paths = sorted(p for p in folder.glob("*.def") if p.stem not in ("constants", "callbacks"))
    return Table([group for group in constants if not group.is_extension],
                 [group for group in constants if group.is_extension], callbacks,
                 {path.stem: reader.read(path) for path in paths})


def read_entries(path: Path, parse: Callable[[str], T]) -> list[T]:
    """Parses each entry: a line, with the indented lines that follow it."""
    entries: list[tuple[int, list[str]]] = []
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        words = line.partition("#")[0].split()
        if words and entries and line[0].isspace():
            entries[-1][1].extend(words)
        elif words:
            entries.append((number, words))
    parsed = []
    for number, words in entries:
        try:
            parsed.append(parse(" ".join(words)))
        except (TableError, ValueError) as error:
            raise TableError(f"{path}:{number}: {error}") from None
    return parsed


def match(pattern: re.Pattern[str], text: str, expected: str) -> re.Match[str]:
    found = pattern.fullmatch(text)
    if found is None:
        raise TableError(f"cannot read '{text}'; expected {expected}")
    return found


def parse_constants(text: str) -> Constants:
    found = match(CONSTANTS, text, '[extension] TYPE "TITLE" NAME=VALUE...')
    pairs = (pair.split("=") for pair in found["values"].split())
    return Constants(found["type"], found["title"], {name: int(value, 0) for name, value in pairs},
                     bool(found["extension"]))


def parse_flags(words: list[str]) -> frozenset[str]:
    for word in words:
        if word not in FLAGS:
            raise TableError(f"unknown flag '{word}'; the flags are {', '.join(sorted(FLAGS))}")
    return frozenset(words)


class FunctionReader:
    def __init__(self, kinds: dict[str, Kind]) -> None:
        self.kinds = kinds
        self.known: dict[str, Function] = {}
        self.common_flags: frozenset[str] = frozenset()

    def read(self, path: Path) -> list[Function]:
        self.common_flags = frozenset()
        entries = read_entries(path, self.parse_entry)
        return [function for entry in entries if entry for function in self.expand(entry)]

    def expand(self, entry: Function) -> list[Function]:
        if "collective" not in entry.flags:
            return [entry]
        info, request = self.parse_parameters("hints info"), self.parse_parameters("out request")
        return [replace(entry, mode="blocking"),
                replace(entry, mode="nonblocking", name=f"I{entry.name.lower()}",
                        parameters=entry.parameters + request),
                replace(entry, mode="persistent", name=f"{entry.name}_init",
                        parameters=entry.parameters + info + request)]

    def parse_entry(self, text: str) -> Function | None:
        if text.startswith("all "):
            self.common_flags = parse_flags(text.split()[1:])
            return None
        found = match(ENTRY, text, "[FLAG...] Name(PARAMETER, ...) [-> KIND] [means Name]")
        *flags, name = found["words"].split()
        if name in self.known:
            raise TableError(f"{name} is already in the table")
        result = found["result"] or ""
        if result not in (*KINDS, "", "void"):
            raise TableError(f"unknown kind '{result}'")
        parts = [part.strip() for part in found["parameters"].split(",") if part.strip()]
        parameters = tuple(p for part in parts for p in self.parse_parameters(part))
        check_relations(parameters)
        if "quick" in flags:
            check_quick(parameters)
        self.known[name] = Function(name, parameters, parse_flags(flags) | self.common_flags,
                                    result, (found["meaning"] or name).lower())
        return self.known[name]

    def parse_parameters(self, text: str) -> tuple[Parameter, ...]:
        if text.startswith("@"):
            if text[1:] not in self.known:
                raise TableError(f"{text} names no earlier entry")
            return self.known[text[1:]].parameters
        found = match(PARAMETER, text, "[large] [raw] [out|inout] KIND [NAME] [| CONSTANT]...")
        words = found["words"].split()
        marks = []
        while len(words) > 1 and words[0] in ("large", "raw", "out", "inout"):
            marks.append(words.pop(0))
        if words[0] not in self.kinds or len(words) > 2:
            raise TableError(f"unknown kind '{' '.join(words[:-1]) or words[0]}' in '{text}'")
        kind = self.kinds[words[0]]
        allows = tuple(found["allows"].replace("|", " ").split())
        for constant in allows:
            if constant not in kind.allows:
                raise TableError(f"a parameter of kind {words[0]} cannot allow {constant}")
        direction = next((mark for mark in marks if mark in ("out", "inout")), "in")
        return (Parameter(words[-1], words[0], kind, direction, found["length"] or "",
                          "raw" in marks, "large" in marks, allows),)


def check_quick(parameters: tuple[Parameter, ...]) -> None:
    """A quick call catches nothing, so it can have no check but of handles and null pointers."""
    for parameter in parameters:
        if parameter.is_reference:
            fits = parameter.kind_name not in ("position", "displacement")
        else:
            fits = not parameter.length and parameter.kind_name in (
                "comm", "group", "datatype", "buffer")
        if not fits:
            raise TableError(f"a quick call cannot have the parameter {parameter.name}")


def check_relations(parameters: tuple[Parameter, ...]) -> None:
    names = [p.name for p in parameters]
    for index, parameter in enumerate(parameters):
        if names.count(parameter.name) > 1:
            raise TableError(f"two parameters are called {parameter.name}")
        if parameter.length not in (*names, "", "*") and not parameter.length.startswith("MPI_"):
            raise TableError(f"the length of {parameter.name} names no parameter or constant")
        following = [p.kind_name for p in parameters[index + 1:index + 3]]
        if parameter.kind_name == "data" and following != ["count", "datatype"]:
            raise TableError(f"data {parameter.name} needs a count and a datatype after it")
        is_rank = parameter.kind_name in ("rank", "root") and parameter.is_checked_value
        if is_rank and not any(p.has_ranks for p in parameters):
            raise TableError(f"{parameter.name} has no communicator or window; mark it raw")
