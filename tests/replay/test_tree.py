from hashlib import sha256

import pytest

from stilltrue import StilltrueError
from stilltrue.infra.eventstore.frontier import Frontier, leaf_hash
from stilltrue.replay.proofs.notes import Checkpoint, PublicKey, SigningKey
from stilltrue.replay.proofs.tree import Tree, is_consistent, is_included

LEAVES = [b"leaf %d" % number for number in range(35)]
WRONG = bytes(32)


def root_of(leaves):
    """The RFC's definition, as it stands."""
    if len(leaves) < 2:
        return sha256(b"\0" + leaves[0] if leaves else b"").digest()
    half = 1
    while half * 2 < len(leaves):
        half *= 2
    return sha256(b"\1" + root_of(leaves[:half]) + root_of(leaves[half:])).digest()


ROOTS = [root_of(LEAVES[:size]) for size in range(len(LEAVES) + 1)]


def tree_of(leaves, reads=None):
    frontier = Frontier()
    stored = [(leaf_hash(leaf), frontier.append(leaf_hash(leaf))) for leaf in leaves]

    def read(position):
        (set() if reads is None else reads).add(position)
        return stored[position - 1]

    return Tree(read)


def spoilt(path):
    yield [*path, WRONG]
    for at in range(len(path)):
        yield path[:at] + path[at + 1 :]
        yield [*path[:at], WRONG, *path[at + 1 :]]


def test_the_stored_nodes_give_every_earlier_root():
    assert [tree_of(LEAVES).root(size) for size in range(len(ROOTS))] == ROOTS


def test_every_leaf_is_proven_and_nothing_else():
    tree = tree_of(LEAVES)
    for size, root in enumerate(ROOTS):
        for index in range(size):
            leaf, path = leaf_hash(LEAVES[index]), tree.inclusion(index, size)
            assert is_included(leaf, index, size, path, root)
            assert not is_included(WRONG, index, size, path, root)
            assert not is_included(leaf, index + 1, size, path, root)
            assert not any(is_included(leaf, index, size, bad, root) for bad in spoilt(path))


def test_every_prefix_is_proven_and_nothing_else():
    tree = tree_of(LEAVES)
    for new, root in enumerate(ROOTS):
        assert not is_consistent(0, ROOTS[0], new, root, [])
        for old in range(1, new + 1):
            path = tree.consistency(old, new)
            assert is_consistent(old, ROOTS[old], new, root, path)
            assert not is_consistent(old, WRONG, new, root, path)
            assert not is_consistent(old, ROOTS[old], new, WRONG, path)
            assert not any(is_consistent(old, ROOTS[old], new, root, bad) for bad in spoilt(path))


def test_a_proof_reads_few_rows():
    reads = set()
    tree = tree_of([b"%d" % number for number in range(4095)], reads)
    for index in (0, 1, 1365, 2048, 4094):
        reads.clear()
        tree.inclusion(index, 4095)
        assert len(reads) <= 12 * 13 // 2


def test_the_example_of_the_signed_note_specification_verifies():
    key = PublicKey.parse("example.com/foo+530d903a+AekyeRrm56hApGFkyQR4ZCbV54Id2LKaANYcrnKv3U2k")
    signature = "Uw2QOkn8srV1yJGh2VYRlL1Tnagv1YEq6TfXppzi2ONncAlTgK7Ztg1ERYNZXsYjOBH3mFXmRKuwHjG1Yu72IneyaQM="
    note = f"This is an example message.\n\n— example.com/foo {signature}\n"
    assert key.signed(note)
    assert not key.signed(note.replace("an example", "another"))


def test_a_checkpoint_may_carry_other_signatures_and_windows_line_ends():
    key, witness = SigningKey("log", bytes(32)), SigningKey("witness", b"w" * 32)
    note = Checkpoint.sign(key, "log", 7, ROOTS[7]).note
    text = note.partition("\n\n")[0] + "\n"
    parsed = Checkpoint.parse((note + witness.sign(text).splitlines()[-1]).replace("\n", "\r\n"))
    assert (parsed.origin, parsed.size, parsed.root) == ("log", 7, ROOTS[7].hex())
    assert key.public.signed(parsed.note)
    assert witness.public.signed(parsed.note)
    assert not witness.public.signed(note)


@pytest.mark.parametrize("text", ["", "log+00000000+" + "A" * 44, "PRIVATE+KEY+log+00000000+" + "B" * 44])
def test_what_is_no_public_key_is_refused_and_not_quoted(text):
    with pytest.raises(StilltrueError, match="not a public key") as refusal:
        PublicKey.parse(text)
    assert "BBBB" not in str(refusal.value)
