"""Making explanations: exactly where the score is a sum over phrases, else by occlusion."""

import itertools
import unicodedata
from typing import Any

import numpy as np

from overtone.kernels.arrays import offsets_of
from overtone.kernels.jit import Array
from overtone.kernels.threads import even_slices, parallel_map
from overtone.model.explanation import REASONS, Explained, Explanation, strongest
from overtone.model.pipeline import Pipeline
from overtone.runtime.credit import longest_phrase, trace
from overtone.runtime.linear import LinearPredictor
from overtone.runtime.predictor import Batch
from overtone.text.scanner import chunks
from overtone.text.vocabulary import FIRST_WORD, UNKNOWN

_MOST_PIECES = 48  # that a text is cut into for occlusion; each costs one prediction
_WORDS_TRIED = 3000
_TRACED = 100  # about how many more numbers explaining a text takes than scoring it


class Explainer:
    def __init__(self, pipeline: Pipeline, classes: list[Any]) -> None:
        self.pipeline, self.classes = pipeline, classes
        sizes = [longest_phrase(predictor) for predictor in pipeline.predictors]
        self.longest = 0 if None in sizes else max(filter(None, sizes))
        # For each class, the mix of the outputs that is its score.
        mixes = np.eye(len(classes))
        if pipeline.blend.thresholds is None:
            mixes = (mixes * len(classes) - 1)[:, -pipeline.outputs :] / (len(classes) - 1)
        self.mixes = mixes.astype(np.float32)

    def explain(self, texts: list[str]) -> list[Explanation]:
        def run(rows: slice) -> list[Explanation]:
            among = (self._share_out if self.longest else self._occlude)(texts[rows])
            return list(map(Explanation, itertools.repeat(among), range(len(among.texts))))

        threads = self.pipeline.threads
        runs = chunks(texts, threads, _TRACED + self.pipeline.outputs)
        return list(itertools.chain.from_iterable(parallel_map(run, runs, threads)))

    def telling_phrases(self, count: int) -> dict[str, list[str]]:
        """For each class, the n-grams of most weight; failing those, the words that score most."""
        words = self.pipeline.vocabulary.words
        linear = next((p for p in self.pipeline.predictors if isinstance(p, LinearPredictor)), None)
        if linear:
            phrases = linear.ngrams.word_ids()
            scores = linear.weights[linear.ngrams.occupied] * linear.scales
            usable = np.flatnonzero((phrases != UNKNOWN).all(axis=1) & phrases.any(axis=1))
            phrases, scores = phrases[usable], scores[usable]
        elif words:
            phrases = FIRST_WORD + np.arange(min(len(words), _WORDS_TRIED))[:, None]
            scores = self._logits(words[:_WORDS_TRIED])
        else:
            return {}

        def spell(ids: Array) -> str:
            return unicodedata.normalize("NFC", " ".join(words[i - FIRST_WORD] for i in ids if i))

        return {
            str(label): [
                spell(phrases[row]) for row in np.argsort(-(scores @ mix), kind="stable")[:count]
            ]
            for label, mix in zip(self.classes, self.mixes, strict=True)
        }

    def _logits(self, texts: list[str]) -> Array:
        pipeline = self.pipeline
        tokens = pipeline.vocabulary.encode(pipeline.scanner.scan(texts).keys)
        return self._blended(pipeline.scores(Batch(texts, tokens)))

    def _blended(self, scores: Array) -> Array:
        blend = self.pipeline.blend
        return (scores * blend.weights[:, None, None]).sum(axis=0) + blend.bias

    def _decide(self, logits: Array) -> tuple[list[Any], Array, Array]:
        """Each text's label, the mix of outputs that is its score, and that score."""
        chosen = (logits[:, 0] > 0).astype(int) if logits.shape[1] == 1 else logits.argmax(axis=1)
        directions = self.mixes[chosen]
        labels = np.array(self.classes, object)[chosen].tolist()
        return labels, directions, (logits * directions).sum(axis=1)

    def _share_out(self, texts: list[str]) -> Explained:
        pipeline = self.pipeline
        scan = pipeline.scanner.scan(texts, spans=True)
        batch, offsets = Batch(texts, pipeline.vocabulary.encode(scan.keys)), scan.keys.offsets
        by_part = np.empty((len(pipeline.predictors), len(texts), pipeline.outputs), np.float32)
        credits = [
            trace(p, batch, out) for p, out in zip(pipeline.predictors, by_part, strict=True)
        ]
        labels, directions, scores = self._decide(self._blended(by_part))
        grid = np.zeros((offsets[-1], self.longest), np.float32)
        biases = directions @ pipeline.blend.bias
        for credit, weight in zip(credits, pipeline.blend.weights.tolist(), strict=True):
            biases += credit(directions * weight, grid)
        places = offsets, scan.spans.copy(), scan.origins  # the copy lets go of the scan's room
        return Explained(
            texts, labels, scores, biases, True, *places, grid, strongest(grid, offsets, REASONS)
        )

    def _occlude(self, texts: list[str]) -> Explained:
        scan = self.pipeline.scanner.scan(texts, spans=True)
        labels, directions, scores = self._decide(self._logits(texts))
        tokens, origins = np.split(scan.spans, scan.keys.offsets[1:-1]), scan.origins
        spans = [_pieces(own - origin) for own, origin in zip(tokens, origins, strict=True)]
        falls = [
            score - self._without_each(text, own) @ direction
            for text, own, direction, score in zip(texts, spans, directions, scores, strict=True)
        ]
        biases = scores - [fall.sum() for fall in falls]
        places = offsets_of(np.array(list(map(len, spans)))), np.concatenate(spans), 0 * origins
        grid, top = np.concatenate(falls).astype(np.float32)[:, None], np.empty((len(texts), 0, 2))
        return Explained(texts, labels, scores, biases, False, *places, grid, top)

    def _without_each(self, text: str, spans: Array) -> Array:
        """The logits of the text with each span taken out in turn."""
        data = text.encode(errors="surrogatepass")
        logits = np.empty((len(spans), self.pipeline.outputs))
        for some in chunks([text] * len(spans), 1):
            variants = (data[:start] + b" " + data[stop:] for start, stop in spans[some])
            logits[some] = self._logits([v.decode(errors="surrogatepass") for v in variants])
        return logits


def _pieces(spans: Array) -> Array:
    """The tokens' spans, merged into at most _MOST_PIECES."""
    runs = even_slices(len(spans), _MOST_PIECES) if len(spans) else []
    merged = [(spans[run.start, 0], spans[run.stop - 1, 1]) for run in runs]
    return np.array(merged, np.int64).reshape(-1, 2)
