"""Making explanations: exactly where the score is a sum over phrases, else by occlusion."""

import itertools
import unicodedata
from typing import Any

import numpy as np

from overtone.data.texts import is_blank
from overtone.kernels.jit import Array
from overtone.kernels.threads import even_slices, parallel_map
from overtone.model.explanation import Explanation, strongest
from overtone.model.pipeline import Pipeline
from overtone.runtime.credit import credit, longest_phrase
from overtone.runtime.linear import LinearPredictor
from overtone.runtime.predictor import Batch
from overtone.text.scanner import Scan, chunks
from overtone.text.vocabulary import FIRST_WORD, UNKNOWN

_TOP = 3  # phrases found ahead for each text; more are found on demand
_MOST_PIECES = 48  # that a text is cut into for occlusion; each costs one prediction
_WORDS_TRIED = 3000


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
        threads = self.pipeline.threads
        found = parallel_map(
            lambda rows: self._explain(texts[rows]), chunks(texts, threads), threads
        )
        return list(itertools.chain.from_iterable(found))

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

    def _logits(self, texts: list[str], scan: Scan | None = None) -> Array:
        pipeline = self.pipeline
        tokens = pipeline.vocabulary.encode((scan or pipeline.scanner.scan(texts)).keys)
        scores = pipeline.scores(Batch(texts, tokens))
        return (scores * pipeline.blend.weights[:, None, None]).sum(axis=0) + pipeline.blend.bias

    def _explain(self, texts: list[str]) -> list[Explanation]:
        pipeline = self.pipeline
        scan = pipeline.scanner.scan(texts, spans=True)
        logits = self._logits(texts, scan)
        chosen = (logits[:, 0] > 0).astype(int) if pipeline.outputs == 1 else logits.argmax(axis=1)
        directions = self.mixes[chosen]
        scores = (logits * directions).sum(axis=1)
        offsets, origins = scan.keys.offsets.tolist(), scan.origins.tolist()
        if not self.longest:
            return [
                self._occlude(
                    text,
                    chosen[row],
                    scores[row],
                    scan.spans[offsets[row] : offsets[row + 1]] - origins[row],
                )
                for row, text in enumerate(texts)
            ]
        tokens = pipeline.vocabulary.encode(scan.keys)
        grid, bias = (
            np.zeros((len(tokens.ids), self.longest), np.float32),
            directions @ pipeline.blend.bias,
        )
        for predictor, weight in zip(
            pipeline.predictors, pipeline.blend.weights.tolist(), strict=True
        ):
            bias += credit(predictor, tokens, directions * weight, grid)
        spans, top = scan.spans.copy(), strongest(grid, tokens.offsets, _TOP)  # the copy is smaller
        rows = zip(
            texts,
            chosen.tolist(),
            scores.tolist(),
            bias.tolist(),
            offsets,
            offsets[1:],
            origins,
            top,
            strict=False,
        )
        return [
            Explanation(
                text,
                self.classes[code] if start < stop else self._label(text, code),
                score,
                rest,
                True,
                spans[start:stop],
                origin,
                grid[start:stop],
                best,
            )
            for text, code, score, rest, start, stop, origin, best in rows
        ]

    def _occlude(self, text: str, code: int, score: float, spans: Array) -> Explanation:
        pieces = even_slices(len(spans), _MOST_PIECES) if len(spans) else []
        merged = np.array(
            [(spans[p.start, 0], spans[p.stop - 1, 1]) for p in pieces], np.int64
        ).reshape(-1, 2)
        data = text.encode(errors="surrogatepass")
        weights = np.empty((len(merged), 1), np.float32)
        for some in chunks([text] * len(merged), 1):
            variants = [
                (data[:a] + b" " + data[b:]).decode(errors="surrogatepass") for a, b in merged[some]
            ]
            weights[some, 0] = score - self._logits(variants) @ self.mixes[code]
        top = np.empty((0, 2), int)
        rest = float(score - weights.sum())
        return Explanation(
            text, self._label(text, code), float(score), rest, False, merged, 0, weights, top
        )

    def _label(self, text: str, code: int) -> Any:
        return None if is_blank(text) else self.classes[code]
