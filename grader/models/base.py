"""The pretrained encoder's files, from the model hub at a pinned revision."""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TypeVar

from huggingface_hub import hf_hub_download
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from grader.errors import InputError
from grader.models.saca import Architecture

log = logging.getLogger(__name__)
Loaded = TypeVar("Loaded")


def _load(architecture: Architecture, name: str, read: Callable[[str], Loaded], damaged: type[Exception]) -> Loaded:
    """The hub's client trusts whatever is in its cache, so a file that `read` finds `damaged` is downloaded again."""
    try:
        path = hf_hub_download(architecture.base, name, revision=architecture.revision)
    except OSError as error:
        raise InputError(
            f"The encoder {architecture.base} is not in the cache (HF_HOME), and could not be downloaded: {error}"
        ) from error
    try:
        return read(path)
    except damaged as error:
        log.warning("%s is damaged, and will be downloaded again: %s", path, error)
    try:
        return read(hf_hub_download(architecture.base, name, revision=architecture.revision, force_download=True))
    except (OSError, ValueError, damaged) as error:  # ValueError is the client's word for an unreachable hub.
        # The path is a link, and with only that deleted the client would link to the same bytes again.
        raise InputError(
            f"The encoder's {name} is damaged, and could not be downloaded again ({error.__cause__ or error}). "
            f"Delete {Path(path).resolve()} and start with the model hub in reach, or copy a whole one over it."
        ) from error


def base_weights(architecture: Architecture) -> dict[str, Tensor]:
    return _load(architecture, "model.safetensors", load_file, SafetensorError)


@cache
def base_tokenizer(architecture: Architecture) -> Tokenizer:
    tokenizer = _load(architecture, "tokenizer.json", Tokenizer.from_file, Exception)  # it raises nothing narrower
    tokenizer.encode_special_tokens = True  # a student's "[SEP]" is only text
    tokenizer.no_truncation()
    return tokenizer
