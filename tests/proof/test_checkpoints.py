import random
from base64 import b64decode
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from honam.errors import InputError
from honam.proof.checkpoints import Checkpoint, PublicKey, is_trusted

PRIVATE = [Ed25519PrivateKey.from_private_bytes(bytes([number]) * 32) for number in range(3)]
PUBLIC = [PublicKey.of("honam/test", key) for key in PRIVATE]


def signed(named, *signers):
    checkpoint = Checkpoint(7, b"r" * 32, datetime(2026, 1, 2, tzinfo=UTC), b"h" * 32, PUBLIC[named])
    for signer in signers:
        checkpoint = checkpoint.signed(PRIVATE[signer])
    return checkpoint


def test_a_key_is_read_as_go_writes_one():
    """The key of Go's checksum database, whose id is checked as it is read."""
    text = "sum.golang.org+033de0ae+Ac4zctda0e5eza+HJyk9SxEdh+s3Ux18htTTAD8OuAn8"
    assert str(PublicKey.parse(text)) == text
    with pytest.raises(InputError):
        PublicKey.parse(text.replace("033de0ae", "033de0af"))


def test_a_checkpoint_is_a_signed_note():
    text, _, signatures = str(signed(0, 0)).rpartition("\n\n")
    origin, size, root = text.split("\n")[:3]
    assert (origin, size, b64decode(root)) == ("honam/test", "7", b"r" * 32)
    dash, name, signature = signatures.split()
    assert (dash, name, b64decode(signature)[:4]) == ("—", origin, PUBLIC[0].id)
    PRIVATE[0].public_key().verify(b64decode(signature)[4:], f"{text}\n".encode())


def test_it_is_read_as_an_editor_may_save_it():
    assert Checkpoint.parse(str(signed(0, 0)).replace("\n", "\r\n").rstrip()) == signed(0, 0)


@pytest.mark.fuzz
def test_no_changed_note_says_anything_else_and_keeps_its_signature():
    rng, whole = random.Random(0), signed(0, 0)
    for _ in range(2000):
        note = list(str(whole))
        place = rng.randrange(len(note))
        note[place : place + rng.randrange(3)] = rng.choices("0aZ+/= \n—٣", k=rng.randrange(3))
        with suppress(InputError):
            read = Checkpoint.parse("".join(note))
            assert read[:-1] == whole[:-1] or not read.is_signed_by(PUBLIC[0])


def test_trust_passes_only_by_a_handover_that_the_old_key_signed():
    handovers = [signed(0, 0), signed(1, 1, 0), signed(2, 2)]
    assert is_trusted(signed(1, 1), handovers, [PUBLIC[0]])
    assert not is_trusted(signed(2, 2), handovers, [PUBLIC[0]])
    assert not is_trusted(signed(0, 2), handovers, [PUBLIC[0]])
    assert not is_trusted(signed(0, 0), handovers, [PUBLIC[1]])
