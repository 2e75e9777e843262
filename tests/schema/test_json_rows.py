import msgspec
import pytest

from honam.schema.json_rows import dicts_of, objects_of


@pytest.mark.parametrize(
    "keys",
    [[], ["a"], ["b", "a", "", "class", "field_0", "__init__", "größe × 2", "\x7f\u2028"], ['a"'], ["\\"], ["\n"]],
)
def test_objects_have_the_json_of_dicts_whatever_their_keys(keys):
    columns = {key: [place, None, 0.1, "é"] for place, key in enumerate(keys)}
    assert msgspec.json.encode(list(objects_of(columns, 4))) == msgspec.json.encode(list(dicts_of(columns, 4)))
