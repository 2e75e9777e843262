"""Scores rows from an exported workbook's cells alone, by its summary's rules. It imports nothing of HONAM."""

import math
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from io import BytesIO
from itertools import product, takewhile
from typing import Any

import openpyxl
import pandas as pd
from openpyxl.utils.escape import unescape

Row = tuple[Any, ...]
Key = tuple[Any, ...]
"""A level's type and label, and for a banded feature its lower edge."""

FIRST_TERM_ROW = 4
TOWARDS = {"Just below": -math.inf, "Just above": math.inf}


class Workbook:
    def __init__(self, data: bytes) -> None:
        book = openpyxl.load_workbook(BytesIO(data))
        self.sheets = {sheet.title: [tuple(map(_unescaped, row)) for row in sheet.values] for sheet in book}
        self.summary = {label: value for label, value in self.sheets["Summary"] if value is not None}
        self.terms = [
            TermSheet(self.sheets[name], [feature for feature in rest if isinstance(feature, str)])
            for name, *rest in self.sheets["Terms"][FIRST_TERM_ROW:]
        ]

    def total(self, title: str, row: Mapping[str, Any]) -> float:
        """The sum over the terms of the figure with that title."""
        return sum(figure * weight for term in self.terms for figure, weight in term.look_up(title, row))

    def product(self, title: str, row: Mapping[str, Any]) -> float:
        return math.prod(figure**weight for term in self.terms for figure, weight in term.look_up(title, row))


def _unescaped(cell: Any) -> Any:
    return unescape(cell) if isinstance(cell, str) else cell


class TermSheet:
    """`tables` has, for each title such as `Points`, the figure at each combination of the features' levels."""

    def __init__(self, rows: list[Row], features: list[str]) -> None:
        self.features = features
        self.tables: dict[str, dict[tuple[Key, ...], float]] = {}
        self.groups: dict[tuple[str, str], str] = {}
        _heading, *paragraphs = _paragraphs(rows)
        for paragraph in paragraphs:
            if paragraph[0][0] == "Groups":
                self.groups = {(feature, category): group for feature, group, category, *_ in paragraph[2:]}
            elif len(features) == 1:
                self._read_list(paragraph)
            else:
                self._read_grid(paragraph)
        cells = self.tables["Training rows"]
        self.levels = [list(dict.fromkeys(cell[place] for cell in cells)) for place in range(len(features))]

    def _read_list(self, rows: list[Row]) -> None:
        header, *body = rows
        width = _key_width(body[0][0])
        for column, title in enumerate(header[width:], width):
            if title is not None:
                self.tables[title] = {(row[:width],): row[column] for row in body}

    def _read_grid(self, rows: list[Row]) -> None:
        header_row = next(number for number, row in enumerate(rows) if row[0] == "Type")
        body, spans, start = rows[header_row + 1 :], [], 0
        for _ in self.features[:-1]:
            spans.append(slice(start, start := start + _key_width(body[0][start])))
        column_keys = zip(*(row[start:] for row in rows[1:header_row]), strict=True)
        self.tables[rows[0][0]] = {
            (*(row[span] for span in spans), key): row[column]
            for column, key in enumerate(takewhile(lambda key: key[0], column_keys), start)
            for row in body
        }

    def look_up(self, title: str, row: Mapping[str, Any]) -> list[tuple[float, float]]:
        """The figures that apply, each with its weight. Without a curve, that is one figure."""
        matches = [
            self._match(feature, levels, row[feature])
            for feature, levels in zip(self.features, self.levels, strict=True)
        ]
        corners = (zip(*corner, strict=True) for corner in product(*matches))
        return [(self.tables[title][keys], math.prod(weights)) for keys, weights in corners]

    def _match(self, feature: str, levels: list[Key], value: Any) -> list[tuple[Key, float]]:
        by_label = {level[:2]: level for level in levels}
        if pd.isna(value) or value == "":
            return [(by_label["Missing", "Missing"], 1)]
        if isinstance(value, str | bool):
            text = value if isinstance(value, str) else str(value).lower()
            labels = [("Category", text), ("Group", self.groups.get((feature, text))), ("Unseen", "Any other category")]
            return [(next(by_label[label] for label in labels if label in by_label), 1)]
        if ("Code", value) in by_label:
            return [(by_label["Code", value], 1)]
        numbers = [level for level in levels if level[0] not in ("Code", "Missing")]
        return [(_band(numbers, value), 1)] if numbers[0][0] == "Band" else _neighbours(numbers, value)


def _paragraphs(rows: Sequence[Row]) -> list[list[Row]]:
    """The runs of rows that are not empty."""
    paragraphs: list[list[Row]] = [[]]
    for row in rows:
        if any(cell is not None for cell in row):
            paragraphs[-1].append(row)
        else:
            paragraphs.append([])
    return [paragraph for paragraph in paragraphs if paragraph]


def _key_width(first_type: str) -> int:
    return 3 if first_type == "Band" else 2


def _band(bands: list[Key], value: float) -> Key:
    passed = sum(value > edge if kind == "Band above" else value >= edge for kind, _, edge in bands[1:])
    return bands[passed]


def _neighbours(levels: list[Key], value: float) -> list[tuple[Key, float]]:
    knots = [math.nextafter(number, TOWARDS.get(kind, number)) for kind, number in levels]
    below = max(bisect_right(knots, value) - 1, 0)
    if value <= knots[0] or value >= knots[-1]:
        return [(levels[below], 1)]
    fraction = (value - knots[below]) / (knots[below + 1] - knots[below])
    return [(levels[below], 1 - fraction), (levels[below + 1], fraction)]
