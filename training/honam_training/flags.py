"""Writes options as a shell reads them."""

import shlex
from collections.abc import Iterable

from honam_training.names import join_names


def flag_of(option: str) -> str:
    return "--" + option.replace("_", "-")


def value_text(value: object) -> str:
    return join_names(value) if isinstance(value, list | tuple) else str(value)


def flag_words(option: str, value: object) -> list[str]:
    """The arguments that give the option this value."""
    if value is True:
        return [flag_of(option)]
    text = value_text(value)
    return [f"{flag_of(option)}={text}"] if text.startswith("-") else [flag_of(option), text]


def shell_text(words: Iterable[str]) -> str:
    """The words, quoted for a POSIX shell, on one line."""
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if word in (",", "."):
        return f"'{word}'"  # a shell needs no quotes here, but a reader does
    return shlex.quote(word) if word.isprintable() else _escaped(word)


def _escaped(word: str) -> str:
    """A column's name must not be able to move the cursor, so such characters are spelt out, in `$'…'` quotes."""

    def spell(character: str) -> str:
        if character.isprintable() and character not in "\\'":
            return character
        return "".join(f"\\{byte:03o}" for byte in character.encode(errors="surrogateescape"))

    return f"$'{''.join(map(spell, word))}'"
