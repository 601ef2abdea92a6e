"""The pretrained encoder's files, from the model hub at a pinned revision."""

from functools import cache

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from grader.errors import InputError
from grader.models.saca import Architecture


def _fetch(architecture: Architecture, name: str) -> str:
    try:
        return hf_hub_download(architecture.base, name, revision=architecture.revision)
    except OSError as error:
        raise InputError(
            f"The encoder {architecture.base} is not in the cache (HF_HOME), and could not be downloaded: {error}"
        ) from error


def base_weights(architecture: Architecture) -> dict[str, Tensor]:
    return load_file(_fetch(architecture, "model.safetensors"))


@cache
def base_tokenizer(architecture: Architecture) -> Tokenizer:
    tokenizer = Tokenizer.from_file(_fetch(architecture, "tokenizer.json"))
    tokenizer.encode_special_tokens = True  # a student's "[SEP]" is only text
    return tokenizer
