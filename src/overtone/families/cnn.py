"""Embedding, parallel convolutions, pooling, output."""

from typing import Annotated, Any

from pydantic import Field

from overtone.families import neural
from overtone.families.job import Fit, Job, Shape
from overtone.families.settings import adaptive
from overtone.runtime.table import table_part


class Settings(neural.Settings):
    widths: tuple[Annotated[int, Field(ge=1, le=64)], ...] = adaptive(
        "Widths of the filters, in tokens", min_length=1
    )
    filters: int = adaptive("Filters of each width", ge=1, le=4096)

    def defaults_for(self, shape: Shape) -> dict[str, Any]:
        return super().defaults_for(shape) | {
            "widths": (1, 2, 3, 4) if shape.long_texts else (1, 2, 3),
            "filters": 64 if shape.long_texts else 128,
        }


def fit(job: Job, settings: Settings) -> Fit:
    from overtone.nn.networks import TextCnn

    vocabulary, network, history = neural.fit_network(
        job,
        settings,
        lambda words, outputs: TextCnn(
            words, settings.widths, settings.filters, settings.dropout, outputs, job.threads
        ),
    )
    part = table_part(
        network.words.table(),
        [bank.numpy() for bank in network.conv.banks()],
        network.conv.bias.detach().numpy(),
        "relu",
        [(network.output.weight.detach().numpy(), network.output.bias.detach().numpy())],
        job.threads,
    )
    return Fit(vocabulary, [part], [0.8], history)
