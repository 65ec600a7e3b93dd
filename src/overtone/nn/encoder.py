"""A Hugging Face transformer that reads texts of any length. Never remote code, never a pickle."""

import json
import zlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from overtone.errors import SettingError, needs
from overtone.kernels.jit import Array
from overtone.runtime.predictor import Part
from overtone.text.pretrained import hub_file

_TOKENS_AT_ONCE = 2048
_PREFIX = "encoder."


class Encoder(nn.Module):
    def __init__(self, model: Any, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.model, self.tokenizer = model.eval(), tokenizer
        self.dim: int = model.config.hidden_size
        # RoBERTa and its kin spend two of their positions on padding.
        window = min(getattr(model.config, "max_position_embeddings", 512) // 4 * 4, 512)
        tokenizer.no_padding()
        tokenizer.enable_truncation(window)

    @classmethod
    def from_hub(cls, name: str, kind: str = "AutoModel") -> "Encoder":
        """name: a model on Hugging Face, or a folder. Its weights are rounded as they are saved."""
        transformers = _transformers()
        folder = hub_file(name, "config.json").parent
        hub_file(name, "model.safetensors")
        for file in ("tokenizer_config.json", "tokenizer.json"):
            if not hub_file(name, file, optional=True).exists() and file == "tokenizer.json":
                hub_file(name, "vocab.txt")
        safely = {"local_files_only": True, "trust_remote_code": False}
        try:
            model = getattr(transformers, kind).from_pretrained(
                folder, use_safetensors=True, **safely
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, **safely
            ).backend_tokenizer
        except (ValueError, OSError) as error:
            reason = str(error).split("\n")[0]
            raise SettingError(
                f"{name} cannot be loaded without running its own code: {reason}"
            ) from None
        return cls(model.half().float(), tokenizer)

    @classmethod
    def from_part(cls, part: Part) -> "Encoder":
        transformers = _transformers()
        config, tokenizer = (
            part.tensor(_PREFIX + name, np.uint8, None).tobytes().decode()
            for name in ("config", "tokenizer")
        )
        settings = transformers.AutoConfig.for_model(**json.loads(config))
        with torch.random.fork_rng(devices=[]):
            model = transformers.AutoModel.from_config(
                settings, trust_remote_code=False, dtype=torch.float32
            )
        model.load_state_dict(
            {
                name: torch.tensor(
                    part.tensor(f"{_PREFIX}weights.{name}", np.float16, *expected.shape)
                )
                for name, expected in model.state_dict().items()
            }
        )
        return cls(model, Tokenizer.from_str(tokenizer))

    def tensors(self) -> dict[str, Array]:
        """All that from_part needs, so that a saved model depends on no other file."""
        config = {k: v for k, v in self.model.config.to_dict().items() if not k.startswith("_")}
        texts = {"config": json.dumps(config), "tokenizer": self.tokenizer.to_str()}
        stored = {name: np.frombuffer(text.encode(), np.uint8) for name, text in texts.items()}
        stored |= {
            f"weights.{name}": t.half().cpu().numpy() for name, t in self.model.state_dict().items()
        }
        return {_PREFIX + name: tensor for name, tensor in stored.items()}

    def fingerprint(self) -> int:
        return sum(
            zlib.crc32(np.ascontiguousarray(tensor).data) for tensor in self.tensors().values()
        )

    def windows(self, texts: Sequence[str]) -> list[list[list[int]]]:
        """For each text, the token ids of each window that it takes to read all of it."""
        clean = [text.encode(errors="replace").decode() for text in texts]
        return [
            [w.ids for w in (first, *first.overflowing)]
            for first in self.tokenizer.encode_batch_fast(clean)
        ]

    def batches(self, windows: Sequence[list[int]]) -> Iterator[tuple[list[int], Any, Tensor]]:
        """Run windows of like length together. Yields their numbers, the output and the mask."""
        order = sorted(range(len(windows)), key=lambda number: -len(windows[number]))
        while order:
            longest = max(len(windows[order[0]]), 1)
            count = max(1, _TOKENS_AT_ONCE // longest)
            chosen, order = order[:count], order[count:]
            ids = torch.full((len(chosen), longest), self.model.config.pad_token_id or 0)
            mask = torch.zeros_like(ids)
            for row, number in enumerate(chosen):
                ids[row, : len(windows[number])] = torch.tensor(windows[number])
                mask[row, : len(windows[number])] = 1
            ids, mask = ids.to(self.model.device), mask.to(self.model.device)
            yield chosen, self.model(input_ids=ids, attention_mask=mask), mask

    def forward(self, texts: Sequence[str]) -> list[Tensor]:
        """(tokens, dim) for each text."""
        by_text = self.windows(texts)
        windows = [window for text in by_text for window in text]
        states: list[Any] = [None] * len(windows)
        for numbers, output, _ in self.batches(windows):
            for number, state in zip(numbers, output.last_hidden_state, strict=True):
                states[number] = state[: len(windows[number])]
        remaining = iter(states)
        return [torch.cat([next(remaining) for _ in text]) for text in by_text]


def _transformers() -> Any:
    transformers = needs("transformers", extra="transformers")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers
