"""Word vectors from a transformer's input table. Needs its weights file and tokenizer only."""

import errno
import functools
import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from overtone.errors import SettingError
from overtone.kernels.arrays import offsets_of
from overtone.kernels.jit import Array

if TYPE_CHECKING:
    from tokenizers import Tokenizer

DEFAULT_TABLE = "hf:intfloat/e5-small-v2"
_PATIENCE = 8  # seconds to wait for Hugging Face to answer at all
_MOST_PIECES = 4  # the mean of more says little about the word
_TABLE_NAMES = ("word_embeddings.weight", "wte.weight", "embed_tokens.weight", "shared.weight")


class Unreachable(SettingError):
    """A model is not in the local cache and could not be downloaded."""


@dataclass(frozen=True)
class PretrainedTable:
    tokenizer_file: Path
    pieces: Array  # (pieces, dim)

    @property
    def dim(self) -> int:
        return self.pieces.shape[1]

    @functools.cached_property
    def whole_words(self) -> list[str]:
        """The words that are one piece, in the table's order."""
        tokenizer = _tokenizer(self.tokenizer_file)
        spelled = tokenizer.decode_batch([[piece] for piece in range(tokenizer.get_vocab_size())])
        return [word.strip() for word in spelled if word.strip().isalpha()]

    @functools.cached_property
    def _listed(self) -> dict[str, int]:
        """Words whose one piece is known without running the tokenizer, which is slow."""
        tokenizer = _tokenizer(self.tokenizer_file)
        pieces = tokenizer.get_vocab() if type(tokenizer.model).__name__ == "WordPiece" else {}
        return {w: n for w, n in pieces.items() if w.isascii() and w.isalpha() and w.islower()}

    def vectors(self, words: list[str], dim: int) -> tuple[Array, Array]:
        """The mean of each word's pieces, and whether the word has few enough to trust it."""
        from scipy.sparse import csr_array

        tokenizer = _tokenizer(self.tokenizer_file)
        listed = self._listed
        spaced = [" " + unicodedata.normalize("NFC", word) for word in words if word not in listed]
        cut = iter(tokenizer.encode_batch_fast(spaced, add_special_tokens=False))
        pieces = [[listed[word]] if word in listed else next(cut).ids for word in words]
        counts = np.fromiter(map(len, pieces), np.int64, len(pieces))
        flat = np.array([piece for word in pieces for piece in word], np.int64)
        shares = np.repeat(1 / counts.clip(min=1), counts).astype(np.float32)
        means = csr_array((shares, flat, offsets_of(counts)), (len(words), len(self.pieces)))
        special = np.zeros(len(self.pieces), np.float32)  # the unknown piece is among these
        special[list(tokenizer.get_added_tokens_decoder())] = 1
        trusted = (counts > 0) & (counts <= _MOST_PIECES) & (means @ special == 0)
        return means @ self.pieces[:, :dim], trusted


@functools.lru_cache(maxsize=1)
def pretrained_table(name: str) -> PretrainedTable:
    """name: "hf:" and a Hugging Face model or a folder that holds one."""
    from safetensors import safe_open

    tokenizer_file = hub_file(name, "tokenizer.json")
    with safe_open(hub_file(name, "model.safetensors"), "pt") as weights:
        found = [key for key in weights.keys() if key.endswith(_TABLE_NAMES)]  # noqa: SIM118
        if not found:
            raise SettingError(f"{name} has no table of word vectors. Name a text encoder.")
        table = weights.get_tensor(found[0]).float().numpy()
    return PretrainedTable(tokenizer_file, principal_axes(table))


def principal_axes(table: Array) -> Array:
    """The table centred, and turned so that its first columns say the most."""
    table = table - table.mean(axis=0)
    _, axes = np.linalg.eigh((table.T @ table).astype(np.float64))
    return table @ axes[:, ::-1].astype(np.float32)


def hub_file(name: str, file: str, optional: bool = False) -> Path:
    """A file of a model, from its folder, the local cache or Hugging Face, in that order."""
    import huggingface_hub as hub

    source = name.removeprefix("hf:")
    # Only "name" or "owner/name" can be on Hugging Face, and not if that owner is a folder here.
    if (
        source.startswith((".", "/", "~"))
        or source.count("/") > 1
        or Path(source.split("/")[0]).is_dir()
    ):
        path = Path(source).expanduser() / file
        if not path.is_file() and not optional:
            raise SettingError(f"{path} does not exist. Check the folder's name.")
        return path
    try:
        cached = hub.try_to_load_from_cache(source, file)
        if isinstance(cached, str):
            return Path(cached)
        # The download retries for minutes when there is no network, so ask once first.
        hub.get_hf_file_metadata(hub.hf_hub_url(source, file), timeout=_PATIENCE)
        return Path(hub.hf_hub_download(source, file))
    except Exception as error:  # the hub's errors and its HTTP client's share no base
        if optional:
            return Path(os.devnull) / file
        if isinstance(error, OSError) and error.errno in (errno.EACCES, errno.EROFS, errno.ENOSPC):
            raise Unreachable(
                f"Could not keep {source} in {hub.constants.HF_HUB_CACHE} ({error.strerror}). "
                "Set HF_HOME to a writable folder."
            ) from error
        raise Unreachable(
            f"Could not get {file} of {source} from Hugging Face ({type(error).__name__}). "
            "Check the name and the network, or give a folder that holds the model."
        ) from error


@functools.lru_cache(maxsize=1)
def _tokenizer(file: Path) -> "Tokenizer":
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(file))
    tokenizer.no_padding()
    return tokenizer
