"""A frozen transformer's outputs in the place of word vectors."""

import time
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from overtone.kernels.arrays import offsets_of
from overtone.kernels.jit import Array
from overtone.nn.encoder import Encoder
from overtone.nn.output_cache import OutputCache
from overtone.progress import Progress, log
from overtone.runtime.predictor import Batch
from overtone.text.tokens import Tokens

_TEXTS_AT_ONCE = 64


class Contextual(nn.Module):
    encoder: Encoder

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.__dict__["encoder"] = (
            encoder  # not a sub-module: it is neither trained nor checkpointed
        )
        self.cache: OutputCache | None = None

    def fill_cache(self, texts: Sequence[str], progress: Progress) -> None:
        """Compute what the cache lacks, having said what that will take."""
        self.cache = OutputCache(f"tokens {self.encoder.fingerprint()}")
        missing = self.cache.missing(texts)
        if not missing:
            return
        sizes = [sum(map(len, windows)) for windows in self.encoder.windows(missing)]
        disk = 2 * self.encoder.dim * sum(sizes)
        self.cache.make_room(disk)
        order = np.argsort(sizes, kind="stable")
        sample = order[len(order) // 32 :: len(order) // 16 + 1].tolist()
        started = time.perf_counter()
        self._compute([missing[row] for row in sample])
        seconds = (time.perf_counter() - started) * sum(sizes) / sum(sizes[row] for row in sample)
        log.warning(
            f"Running the transformer over {len(missing):,} texts, once: about {seconds / 60:.1f} "
            f"min, and {disk / 1e6:,.0f} MB in {self.cache.path}."
        )
        progress.begin("Running the transformer", sum(sizes))
        for rows in np.array_split(order, -(-len(order) // _TEXTS_AT_ONCE)):
            chosen = [missing[row] for row in rows]
            self.cache.put(chosen, [vectors.tobytes() for vectors in self._compute(chosen)])
            progress.advance(sum(sizes[row] for row in rows))

    def forward(self, batch: Batch) -> tuple[Tensor, Tokens]:
        stored = [self.cache.get(text) for text in batch.texts] if self.cache else [None]
        if all(stored):
            by_text = [
                np.frombuffer(s or b"", np.float16).reshape(-1, self.encoder.dim) for s in stored
            ]
        else:
            by_text = self._compute(list(batch.texts))
        vectors = torch.from_numpy(np.concatenate(by_text)).to(self.encoder.model.device).float()
        offsets = offsets_of(np.array([len(text) for text in by_text]))
        return vectors, Tokens(np.arange(len(vectors), dtype=np.int32), offsets)

    @torch.no_grad()
    def _compute(self, texts: list[str]) -> list[Array]:
        return [states.half().cpu().numpy() for states in self.encoder(texts)]
