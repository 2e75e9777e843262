"""Blocks that Arrow splits give what the line reader gives: the same cells, line numbers, problems and warnings."""

import warnings
from pathlib import Path

import pytest

from honam.errors import InputError
from honam_training.reading import delimited
from honam_training.reading.options import ReadOptions
from honam_training.reading.table import stream_table

ORDINARY = ["", "7,8.5,x", " 7, 8.5,  x ", '"a,b","c""d",""', '" a",é,"😀"', "7,,x", "7,NA,\x0c", "7,\0,x"]
ODD = [
    *(
        "\n",
        ",,",
        " , , ",
        "A note,,",
        "A note",
        "Total,,",
        "id,amount,kind",
        '"id","amount","kind"',
        "id, amount, kind",
    ),
    *("1,2", "1,2,3,4", "1,2,3,", '1,"two\nlines",3', '1,"a"b,3', '1, "a,b",3', '1,a"b,3', '1,"open,3', "\ufeff1,2,3"),
    *("1,2,3\r4,5,6", "1,\u00a0,\x1f", f"1,2,{'x' * 131_073}"),
]


def read(options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        try:
            parts = list(stream_table(Path("rows.csv"), options))
        except InputError as error:
            return error.message
    cells = [(part.cells.to_dict("split"), part.problems, part.doubts) for part in parts]
    return cells, [str(warning.message) for warning in caught]


@pytest.mark.parametrize("line", ORDINARY + ODD, ids=lambda line: ascii(line[:20]))
@pytest.mark.parametrize(
    ("ending", "options"), [("\n", ReadOptions()), ("\r\n", ReadOptions(skip_notes=True)), ("\r", ReadOptions())]
)
def test_blocks_equal_lines(line, ending, options, monkeypatch):
    monkeypatch.setattr(delimited, "FIRST_BLOCK_CHARACTERS", 400)
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 400)
    monkeypatch.setattr("honam_training.reading.table.CELLS_PER_FRAME", 32 * 170)
    lines = ["id,amount,kind", *(f"{row},{row / 8},k{row % 3}" for row in range(340))]
    if line:
        lines[200:200] = [line.strip("\n")]
        lines.append(line.strip("\n"))
    Path("rows.csv").write_bytes(ending.join(lines).encode())
    blocks, split = [], delimited.plain_rows
    monkeypatch.setattr(delimited, "plain_rows", lambda *given: blocks.append(split(*given)) or blocks[-1])
    by_block = read(options)
    assert any(block is not None for block in blocks)
    if line in ORDINARY:
        assert all(block is not None for block in blocks)
    monkeypatch.setattr(delimited, "plain_rows", lambda *given: None)
    assert by_block == read(options)


def test_a_block_that_starts_with_a_byte_order_mark_keeps_it():
    assert delimited.plain_rows("1,2\n", ",", 2, None).to_pylist() == [{"0": "1", "1": "2"}]
    assert delimited.plain_rows("\ufeff1,2\n", ",", 2, None) is None
