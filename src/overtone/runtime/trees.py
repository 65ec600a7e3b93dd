"""A forest whose trees ask whether a text has an n-gram, and vote."""

from collections.abc import Sequence

import numpy as np

from overtone.kernels.arrays import offsets_of
from overtone.kernels.jit import Array, kernel, signed
from overtone.kernels.simd import lowest_bit
from overtone.runtime.linear import stored_ngrams
from overtone.runtime.predictor import Batch, Frame, Part, require
from overtone.text.ngrams import Ngrams


def trees_part(ngrams: Ngrams, trees: Sequence[Array]) -> Part:
    """A tree is (nodes, 3): the n-gram asked for, the node if absent, and the node if present.

    N-grams are counted with the words first, then the keys. A leaf is (class, -1, -1).
    """
    roots = offsets_of(np.array([len(tree) for tree in trees]))[:-1]
    nodes = np.concatenate(trees).astype(np.int32)
    nodes[:, 1:] += np.repeat(roots, [len(tree) for tree in trees])[:, None] * (nodes[:, 1:] >= 0)
    tensors = {"keys": ngrams.keys, "nodes": nodes, "roots": roots}
    return Part("trees", {"order": ngrams.order, "words": ngrams.words}, tensors)


class TreePredictor:
    def __init__(self, part: Part, frame: Frame) -> None:
        self.ngrams = stored_ngrams(part, int(part.config["words"]), frame)
        self.classes = max(frame.outputs, 2)
        self.roots = part.tensor("roots", np.int64, None)
        nodes = part.tensor("nodes", np.int32, None, 3).copy()
        inner, features = nodes[:, 1] >= 0, self.ngrams.occupied
        forward = (nodes[inner, 1:] > np.flatnonzero(inner)[:, None]) & (
            nodes[inner, 1:] < len(nodes)
        )
        named = (nodes[:, 0] >= 0) & (nodes[:, 0] < np.where(inner, len(features), self.classes))
        rooted = len(self.roots) > 0 and 0 <= self.roots.min() <= self.roots.max() < len(nodes)
        require(forward.all() and named.all() and rooted, "its trees do not hold together")
        nodes[inner, 0] = features[nodes[inner, 0]]
        self.nodes = nodes

    def score(self, batch: Batch, out: Array) -> None:
        found = self.ngrams.features(batch.tokens)
        votes = np.ones((len(out), self.classes), np.float32)  # one each, so that logs are finite
        holders = np.zeros(len(self.ngrams), np.uint64)
        _vote(
            found.ids,
            found.offsets,
            self.nodes,
            self.roots,
            holders,
            np.empty((65, 2), np.uint64),
            votes,
        )
        logs = np.log(votes)
        out[:] = logs[:, 1:] - logs[:, :1] if out.shape[1] == 1 else logs - np.log(len(self.roots))


@kernel
def _vote(
    features: Array,
    offsets: Array,
    nodes: Array,
    roots: Array,
    holders: Array,
    waiting: Array,
    votes: Array,
) -> None:
    """Texts go down a tree 64 at a time, as the bits of a mask: most take the same long way."""
    for first in range(0, len(votes), 64):
        count = min(64, len(votes) - first)
        for text in range(count):
            for feature in features[offsets[first + text] : offsets[first + text + 1]]:
                holders[feature] |= np.uint64(1) << np.uint64(text)
        for root in roots:
            waiting[0, 0], waiting[0, 1], depth = root, ~np.uint64(0) >> np.uint64(64 - count), 1
            while depth:
                depth -= 1
                node, texts = signed(waiting[depth, 0]), waiting[depth, 1]
                while nodes[node, 1] >= 0:
                    having = texts & holders[nodes[node, 0]]
                    if having and having != texts:
                        waiting[depth, 0], waiting[depth, 1] = nodes[node, 2], having
                        depth, texts = depth + 1, texts ^ having
                    node = nodes[node, 2 if having == texts else 1]
                while texts:
                    votes[first + lowest_bit(texts), nodes[node, 0]] += 1
                    texts &= texts - np.uint64(1)
        for feature in features[offsets[first] : offsets[first + count]]:
            holders[feature] = 0
