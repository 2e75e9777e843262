"""Finds a column of texts among a feature's categories, straight from Arrow's buffers.

Arrow's own lookup branches on each text's length, and mispredicts so often that it takes longer than scoring the row.
Here a text's key is a fixed number of 64-bit words and its length, so every row takes the same steps.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from honam.arrays import Floats, Ints
from honam.kernels.compiler import compiled, inlined

NOT_FOUND = -1.0
WORD = 8  # bytes
MAX_WORDS = 16  # a longer category is left to the caller
SLOTS_PER_TEXT = 8  # so that few texts collide
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio, which spreads like keys over the top bits
BYTE_MASKS = np.frombuffer(b"".join((b"\xff" * count).ljust(WORD, b"\0") for count in range(WORD + 1)), np.uint64)


class TextLookup:
    """A hash table with open addressing, from each text to its code."""

    def __init__(self, codes: Mapping[str, float]) -> None:
        encoded = {text.encode(errors="surrogatepass"): code for text, code in codes.items()}
        texts = [text for text in encoded if len(text) <= MAX_WORDS * WORD]
        words = -(-max(map(len, texts), default=0) // WORD)
        bits = (SLOTS_PER_TEXT * max(1, len(texts))).bit_length()
        padded = b"".join(text.ljust(words * WORD, b"\0") for text in texts)
        # The last entry stands for every empty slot. No text has its length.
        self._keys = np.frombuffer(padded + bytes(words * WORD), np.uint64).reshape(len(texts) + 1, words).copy()
        self._lengths = np.array([*map(len, texts), -1])
        self._codes = np.array([*(encoded[text] for text in texts), NOT_FOUND])
        self._slots, self._shift = np.full(2**bits, len(texts), np.uint32), np.uint64(64 - bits)
        _fill_slots(self._keys, self._lengths, self._shift, self._slots)

    def codes(self, texts: Any, out: Floats | None = None) -> Floats:
        """[rows], from a chunked array of Arrow's large strings. NaN for a null, and else a code or `NOT_FOUND`."""
        codes, first = np.empty(len(texts)) if out is None else out, 0
        room = (MAX_WORDS + 1) * WORD
        for chunk in filter(len, texts.chunks):
            _, offsets, data = chunk.buffers()
            ends = np.frombuffer(offsets, np.int64)[chunk.offset : chunk.offset + len(chunk) + 1]
            letters, own = np.frombuffer(data or b"", np.uint8)[: ends[-1]], codes[first : first + len(chunk)]
            # A key may run past the last text, so the last few are copied, with room after them.
            split = int(np.searchsorted(ends[:-1], ends[-1] - room))
            if split:
                self._look_up(letters, ends[: split + 1], own[:split])
            last = np.concatenate([letters[ends[split] :], np.zeros(room, np.uint8)])
            self._look_up(last, ends[split:] - ends[split], own[split:])
            if chunk.null_count:
                own[chunk.is_null().to_numpy(zero_copy_only=False)] = np.nan
            first += len(chunk)
        return codes

    def _look_up(self, letters: Ints, ends: Ints, found: Floats) -> None:
        word_at, ends = np.ndarray(len(letters) - WORD + 1, np.uint64, letters, strides=(1,)), ends.view()
        word_at.flags.writeable = ends.flags.writeable = False  # as Arrow's may be, so that one kernel serves all
        _look_up(word_at, ends, self._keys, self._lengths, self._codes, self._shift, self._slots, found)


@inlined
def _mixed(hashed: np.uint64, word: np.uint64) -> np.uint64:
    return (hashed ^ (hashed >> np.uint64(32)) ^ word) * MULTIPLIER


@compiled
def _fill_slots(keys: Ints, lengths: Ints, shift: np.uint64, slots: Ints) -> None:
    empty = len(keys) - 1
    for entry in range(empty):
        hashed = np.uint64(lengths[entry])
        for word in keys[entry]:
            hashed = _mixed(hashed, word)
        slot = hashed >> shift
        while slots[slot] != empty:
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        slots[slot] = entry


@compiled
def _look_up(
    word_at: Ints, ends: Ints, keys: Ints, lengths: Ints, codes: Floats, shift: np.uint64, slots: Ints, found: Floats
) -> None:
    """`word_at` has the eight bytes from each byte of the texts, and `ends`, [rows + 1], their offsets."""
    # Given a constant, the compiler unrolls the loops over a key's words.
    words = keys.shape[1]
    if words == 1:
        _look_up_words(1, word_at, ends, keys, lengths, codes, shift, slots, found)
    elif words == 2:
        _look_up_words(2, word_at, ends, keys, lengths, codes, shift, slots, found)
    elif words == 3:
        _look_up_words(3, word_at, ends, keys, lengths, codes, shift, slots, found)
    else:
        _look_up_words(words, word_at, ends, keys, lengths, codes, shift, slots, found)


@inlined
def _look_up_words(
    words: int, word_at: Ints, ends: Ints, keys: Ints, lengths: Ints, codes: Floats, shift: np.uint64, slots: Ints,
    found: Floats,
) -> None:  # fmt: skip
    empty, key = len(keys) - 1, np.empty(words, np.uint64)
    for row in range(len(found)):
        start, length = ends[row], ends[row + 1] - ends[row]
        hashed = np.uint64(length)
        for place in range(words):
            own_bytes = np.uint64(min(max(length - place * WORD, 0), WORD))
            key[place] = word_at[np.uint64(start + place * WORD)] & BYTE_MASKS[own_bytes]
            hashed = _mixed(hashed, key[place])
        slot = hashed >> shift
        while True:
            entry = slots[slot]
            differences = np.uint64(lengths[entry] ^ length)
            for place in range(words):
                differences |= keys[entry, place] ^ key[place]
            if differences == 0 or entry == empty:
                break
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        found[row] = codes[entry]
