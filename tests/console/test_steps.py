import re
from pathlib import Path

SHORTCUTS = re.compile(r"\.(fill|select_option|set_input_files|dispatch_event|clear)\(|\.value\s*=[^=]")


def test_no_browser_test_sets_a_value_without_keys_or_clicks():
    """Such a shortcut fires other events than a person does, and so can pass where nobody could type."""
    assert [path.name for path in Path(__file__).parent.glob("*.py") if SHORTCUTS.search(path.read_text())] == []
