from tests.support.schema_models import model_of

IGNORED = {f"key{number}": number for number in range(150)}


def warnings_of(rows):
    return model_of({"x": [1, 2]}).scorer.encoder.encode(rows).warnings


def test_a_record_names_a_few_ignored_keys_and_counts_the_rest():
    for rows in ([{"x": 9} | IGNORED], [{"x": 1, "note": 0}, {"x": 9} | IGNORED]):
        recorded = warnings_of(rows).for_row(len(rows) - 1)
        assert [warning.feature for warning in recorded] == ["key0", "key1", "key2", "x"]
        assert recorded[2].message == "'key2' and 147 more key(s) are not inputs of this model, and are ignored."


def test_each_row_has_its_own_ignored_keys():
    warnings = warnings_of([{"x": 1, "a": 0}, {"x": 1, "a": 0}, {"x": 1}, {"x": 1, "b": 0}, {"a": 0, "x": 1}])
    assert warnings.extra_keys == {0: ("a",), 1: ("a",), 3: ("b",), 4: ("a",)}
    assert warnings.first_row_of_extra_keys() == {"a": 0, "b": 3}


def test_ignored_keys_do_not_crowd_out_a_warning_about_a_value():
    listed, omitted = warnings_of([{"x": 9} | IGNORED]).for_response()
    assert listed[-1].code == "out_of_range"
    assert len(listed) == 100
    assert omitted == 51
