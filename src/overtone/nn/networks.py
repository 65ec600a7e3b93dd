"""The networks: a batch of texts in, (texts, outputs) logits out."""

from collections.abc import Sequence

from torch import Tensor, nn

from overtone.nn.max_conv import MaxConv
from overtone.nn.words import Words
from overtone.runtime.predictor import Batch


class TextCnn(nn.Module):
    def __init__(
        self,
        words: Words,
        widths: Sequence[int],
        filters: int,
        dropout: float,
        outputs: int,
        threads: int,
    ) -> None:
        super().__init__()
        self.words = words
        self.conv = MaxConv(words.dim, widths, filters, threads)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(len(widths) * filters, outputs)

    def forward(self, batch: Batch) -> Tensor:
        vectors, tokens = self.words(batch)
        return self.output(self.dropout(self.conv(vectors, tokens.ids, tokens.offsets).relu()))
