"""Compresses each audit record's JSON with Zstandard, against a dictionary of what its version's records share.

Most of a record is names and wordings, which one record alone is too short to gain from.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from sqlalchemy import Connection, select
from zstandard import DICT_TYPE_RAWCONTENT, ZstdCompressionDict, ZstdCompressor, ZstdDecompressor, ZstdError

from honam.records.ids import ModelId
from honam.storage.sql_schema import audit_dictionaries

LEVEL = 3


def compress(records: list[bytes], dictionary: bytes) -> list[bytes]:
    """In one call, since a call for each would have to win the GIL back from a busy thread each time."""
    compressor = ZstdCompressor(level=LEVEL, dict_data=_prepared(dictionary), write_checksum=True)
    frames = compressor.multi_compress_to_buffer([*records])
    return [frames[index].tobytes() for index in range(len(records))]


def decompress(compressed: Iterable[bytes], dictionary: bytes) -> Iterator[bytes | None]:
    """None for a record that fails its checksum."""
    decompressor = ZstdDecompressor(dict_data=ZstdCompressionDict(dictionary, dict_type=DICT_TYPE_RAWCONTENT))
    for record in compressed:
        try:
            yield decompressor.decompress(record)
        except (ZstdError, MemoryError):  # a damaged header can state any size
            yield None


def stored_dictionary(connection: Connection, version: ModelId) -> bytes | None:
    query = select(audit_dictionaries.c.content).filter_by(name=version.name, version=version.selector)
    content: bytes | None = connection.scalar(query)
    return content


@lru_cache(maxsize=64)
def _prepared(dictionary: bytes) -> ZstdCompressionDict:
    prepared = ZstdCompressionDict(dictionary, dict_type=DICT_TYPE_RAWCONTENT)
    prepared.precompute_compress(level=LEVEL)
    return prepared
