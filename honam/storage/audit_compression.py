"""Compresses each audit record's JSON with Zstandard, against a dictionary of what its version's records share.

Most of a record is names and wordings, which one record alone is too short to gain from. A trained dictionary also has
the entropy tables, which would take as long to build for each record as the rest of the work. Release 2's dictionaries
are raw content, which Zstandard tells apart by itself.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache

from sqlalchemy import Connection, select
from zstandard import ZstdCompressionDict, ZstdCompressor, ZstdDecompressor, ZstdError, train_dictionary

from honam.records.ids import ModelId
from honam.storage.sql_schema import audit_dictionaries

LEVEL = 1  # 3 saves a twentieth of the space, and takes half as long again
DICTIONARY_RECORDS, MAX_DICTIONARY_BYTES = 10, 2**17
SEGMENT_BYTES, MATCH_BYTES = 2000, 8  # given, or training would try many


def trained_dictionary(samples: list[bytes]) -> bytes:
    size = min(DICTIONARY_RECORDS * len(samples[0]), MAX_DICTIONARY_BYTES)
    return train_dictionary(size, [*samples], k=SEGMENT_BYTES, d=MATCH_BYTES, split_point=1, level=LEVEL).as_bytes()


def compress(records: list[bytes], dictionary: bytes) -> list[bytes]:
    """In one call, since a call for each would have to win the GIL back from a busy thread each time."""
    compressor = ZstdCompressor(level=LEVEL, dict_data=_prepared(dictionary), write_checksum=True, write_dict_id=False)
    frames = compressor.multi_compress_to_buffer([*records])
    return [frames[index].tobytes() for index in range(len(records))]


def decompress(compressed: Iterable[bytes], dictionary: bytes) -> Iterator[bytes | None]:
    """None for a record that fails its checksum, and for every one if the dictionary is damaged."""
    decompressor = None
    for record in compressed:
        try:
            decompressor = decompressor or ZstdDecompressor(dict_data=ZstdCompressionDict(dictionary))
            yield decompressor.decompress(record)
        except (ZstdError, MemoryError):  # a damaged header can state any size
            yield None


def is_usable(dictionary: bytes) -> bool:
    try:
        _prepared(dictionary)
    except ZstdError:
        return False
    return True


def stored_dictionary(connection: Connection, version: ModelId) -> bytes | None:
    query = select(audit_dictionaries.c.content).filter_by(name=version.name, version=version.selector)
    content: bytes | None = connection.scalar(query)
    return content


@lru_cache(maxsize=64)
def _prepared(dictionary: bytes) -> ZstdCompressionDict:
    prepared = ZstdCompressionDict(dictionary)
    prepared.precompute_compress(level=LEVEL)
    return prepared
