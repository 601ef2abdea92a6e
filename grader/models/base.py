"""The pretrained encoder's files, from the model hub at a pinned revision."""

from functools import cache

from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor

from grader.models.saca import Architecture


def base_weights(architecture: Architecture) -> dict[str, Tensor]:
    return load_file(hf_hub_download(architecture.base, "model.safetensors", revision=architecture.revision))


@cache
def base_tokenizer(architecture: Architecture) -> Tokenizer:
    tokenizer = Tokenizer.from_file(
        hf_hub_download(architecture.base, "tokenizer.json", revision=architecture.revision)
    )
    tokenizer.encode_special_tokens = True  # a student's "[SEP]" is only text
    return tokenizer
