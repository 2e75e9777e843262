"""The Merkle tree of RFC 9162, section 2.1, with SHA-256."""

from collections.abc import Iterable, Sequence
from hashlib import sha256


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\0" + leaf).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


class Frontier:
    """All that is needed to append to a tree: the hashes of its `whole_subtrees`."""

    def __init__(self, size: int = 0, hashes: Iterable[bytes] = ()) -> None:
        self.size, self._hashes = size, list(hashes)

    def append(self, hashed_leaf: bytes) -> bytes:
        """Returns the hash of the largest whole subtree that ends with this leaf."""
        self.size += 1
        merged, pairs = hashed_leaf, self.size
        while pairs % 2 == 0:
            merged, pairs = node_hash(self._hashes.pop(), merged), pairs // 2
        self._hashes.append(merged)
        return merged

    def root(self) -> bytes:
        if not self._hashes:
            return sha256().digest()
        root = self._hashes[-1]
        for left in reversed(self._hashes[:-1]):
            root = node_hash(left, root)
        return root


def root_of(hashed_leaves: Iterable[bytes]) -> bytes:
    frontier = Frontier()
    for each in hashed_leaves:
        frontier.append(each)
    return frontier.root()


def whole_subtrees(size: int) -> list[range]:
    """The leaves of each, largest first. Their lengths are the powers of two that add up to the size."""
    if not size:
        return []
    start = size - (size & -size)
    return [*whole_subtrees(start), range(start, size)]


def children(leaves: range) -> tuple[range, range]:
    """The left one has the largest power of two that leaves some for the right."""
    count = 1 << (len(leaves) - 1).bit_length() - 1
    return leaves[:count], leaves[count:]


def siblings(position: int, size: int) -> list[range]:
    """The subtrees whose hashes are a leaf's inclusion proof, from the leaf up."""
    found, leaves = [], range(size)
    while len(leaves) > 1:
        left, right = children(leaves)
        leaves, other = (left, right) if position in left else (right, left)
        found.append(other)
    return found[::-1]


def is_included(hashed_leaf: bytes, position: int, proof: Sequence[bytes], size: int, root: bytes) -> bool:
    subtrees = siblings(position, size)
    if position not in range(size) or len(proof) != len(subtrees):
        return False
    reached = hashed_leaf
    for subtree, other in zip(subtrees, proof, strict=True):
        reached = node_hash(other, reached) if subtree.start < position else node_hash(reached, other)
    return reached == root
