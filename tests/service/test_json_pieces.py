"""A document parsed in pieces is what it is when parsed whole, and so is any error."""

import json
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from honam_service import json_pieces

TEXTS = st.text('ab,:[]{}"\\é ', max_size=6)
VALUES = st.recursive(
    st.none() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=6) | st.dictionaries(TEXTS, inner, max_size=6),
    max_leaves=30,
)


def outcome(parse, document):
    try:
        return repr(parse(document))
    except ValueError as error:
        return str(error)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(VALUES, st.sampled_from([None, 1]), st.integers(2, 40))
def test_valid_documents_never_need_a_second_parse(value, indent, size):
    document = json.dumps(value, indent=indent, ensure_ascii=False).encode()
    with patch.object(json_pieces, "PIECE_BYTES", size):
        assert repr(json_pieces._parse_pieces(memoryview(document), 0)) == repr(value)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(VALUES, st.integers(0, 200), st.integers(0, 2), st.text(',:[]{}"\\ 1', max_size=2), st.integers(2, 20))
@example([1, 22222, 3], 12, 0, ",", 3)
def test_damaged_documents_get_the_same_error(value, place, dropped, added, size):
    text = json.dumps([value, value])
    place %= len(text)
    document = (text[:place] + added + text[place + dropped :]).encode()
    with patch.object(json_pieces, "PIECE_BYTES", size):
        assert outcome(json_pieces.parse, document) == outcome(json_pieces._parse_whole, document)


@pytest.mark.parametrize("size", range(2, 16))
@pytest.mark.parametrize(
    "document", [b'{"a":[1,2,3,4],"b":1,"a":[5]}', b"[1111,2222,]", b"[,1111,2222]", b"[1111,,2222]", b"[1111],[2222]"]
)
def test_a_repeated_key_or_a_stray_comma_is_refused_wherever_the_cuts_fall(document, size, monkeypatch):
    monkeypatch.setattr(json_pieces, "PIECE_BYTES", size)
    with pytest.raises(ValueError, match="line 1 column"):
        json_pieces.parse(document)
