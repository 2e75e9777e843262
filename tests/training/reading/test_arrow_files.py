from pathlib import Path

import pyarrow
import pyarrow.ipc
import pyarrow.orc
import pyarrow.parquet
import pytest

from honam.errors import InputError
from honam_training.reading.options import ReadOptions
from honam_training.reading.table import read_table

IDS = [1234567890123456789, None, 101]


def columns_of(path):
    cells = read_table(Path(path), ReadOptions()).cells
    return {name: pyarrow.array(cells[name]).to_pylist() for name in cells}


def write_part(path, **columns):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.table(columns), path)


def test_feather_orc_and_parquet_with_no_suffix_keep_every_digit():
    table = pyarrow.table({"id": IDS})
    with pyarrow.ipc.new_file("t.feather", table.schema) as writer:
        writer.write_table(table)
    pyarrow.orc.write_table(table, "t.orc")
    write_part("000000_0", id=IDS)
    for path in ("t.feather", "t.orc", "000000_0"):
        assert columns_of(path) == {"id": IDS}


def test_a_folder_as_spark_writes_it_is_one_table_with_its_partitions_as_written():
    write_part("out/zip=01234/kind=a%2Fb/part-0.snappy.parquet", id=IDS[:1], x=[1.5])
    write_part("out/zip=98765/kind=__HIVE_DEFAULT_PARTITION__/part-0.snappy.parquet", x=[2.5, 3.5], id=IDS[1:])
    Path("out/_SUCCESS").touch()
    Path("out/zip=01234/kind=a%2Fb/.part-0.snappy.parquet.crc").write_bytes(b"crc\0")
    assert columns_of("out") == {
        "id": IDS,
        "x": [1.5, 2.5, 3.5],
        "zip": ["01234", "98765", "98765"],
        "kind": ["a/b", None, None],
    }


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda: write_part("out/b.parquet", id=[1], extra=[2]), "differ in the columns \\['extra'\\]"),
        (lambda: write_part("out/b.parquet", id=[1.5]), "'b.parquet' cannot be read as part of the same table"),
        (lambda: Path("out/b.csv").write_text("id\n1\n"), "'b.csv' cannot be read as Parquet"),
        (lambda: Path("out/_delta_log").mkdir(), "Delta Lake"),
        (lambda: Path("out/_temporary").mkdir(), "has not finished"),
        (lambda: Path("out/a.parquet").unlink(), "no Parquet files"),
    ],
)
def test_a_folder_that_is_not_one_whole_table_is_refused(change, cause):
    write_part("out/a.parquet", id=IDS)
    change()
    with pytest.raises(InputError, match=cause):
        columns_of("out")
