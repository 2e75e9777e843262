"""Roots and proofs agree with pymerkle, an independent implementation of RFC 9162."""

import random

import pymerkle
import pytest

from honam.proof.merkle import Frontier, is_included, leaf_hash, root_of, siblings, whole_subtrees
from tests.support.sealed_log import their_path

LEAVES = [random.Random(number).randbytes(number % 40) for number in range(70)]
HASHES = list(map(leaf_hash, LEAVES))


@pytest.fixture(scope="module")
def theirs():
    return pymerkle.InmemoryTree.init_from_entries(LEAVES, algorithm="sha256")


def hash_of(leaves):
    return root_of(HASHES[leaves.start : leaves.stop])


def test_every_root_agrees_and_a_tree_grows_from_its_frontier(theirs):
    for size in range(len(LEAVES)):
        frontier = Frontier(size, map(hash_of, whole_subtrees(size)))
        assert frontier.root() == theirs.get_root(size)
        frontier.append(HASHES[size])
        assert frontier.root() == theirs.get_root(size + 1)


def test_every_proof_agrees_and_holds_for_nothing_else(theirs):
    for size in range(1, 40):
        root = theirs.get_root(size)
        for position in range(size):
            proof = list(map(hash_of, siblings(position, size)))
            assert proof == their_path(theirs, position, size)
            assert is_included(HASHES[position], position, proof, size, root)
            assert not is_included(leaf_hash(b"another"), position, proof, size, root)
            assert not is_included(HASHES[position], position + 1, proof, size, root)
            assert not is_included(HASHES[position], position, [*proof, root], size, root)
