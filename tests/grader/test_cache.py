"""Files in the model cache that were cut short. The cache is a temporary folder, and the encoder a tiny one."""

import re
from functools import partial

import huggingface_hub
import pytest
import torch
from safetensors.torch import save
from tokenizers import Tokenizer
from tokenizers.models import WordLevel

from grader.errors import InputError
from grader.models import base, exported
from grader.models.encoder import HEAD_WIDTH, Encoder
from grader.models.saca import Architecture

TINY = Architecture(base="tests/tiny", revision="0" * 40)
FILES = {
    "model.safetensors": (save({"weight": torch.ones(99)}), lambda: base.base_weights(TINY)["weight"].sum() == 99),
    "tokenizer.json": (
        Tokenizer(WordLevel({"ice": 0}, "ice")).to_str().encode(),
        lambda: base.base_tokenizer.__wrapped__(TINY).encode("ice").ids == [0],
    ),
}


@pytest.fixture(params=FILES)
def truncated(request, tmp_path, monkeypatch):
    """One of the encoder's files, laid out as the hub's client leaves it. That client is offline."""
    whole, loads = FILES[request.param]
    blob, link = (tmp_path / "models--tests--tiny" / each for each in ("blobs/1", f"snapshots/{TINY.revision}"))
    for folder in (blob.parent, link):
        folder.mkdir(parents=True)
    blob.write_bytes(whole[:-20])
    (link / request.param).symlink_to(blob)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(base, "hf_hub_download", partial(huggingface_hub.hf_hub_download, cache_dir=tmp_path))
    return blob, whole, loads


def test_a_truncated_download_is_downloaded_again(truncated, monkeypatch):
    (blob, whole, loads), from_cache = truncated, base.hf_hub_download

    def download(*args, force_download=False, **options):
        if force_download:
            blob.write_bytes(whole)
        return from_cache(*args, **options)

    monkeypatch.setattr(base, "hf_hub_download", download)
    assert loads()


def test_with_no_hub_the_error_names_the_file_and_its_remedy_works(truncated):
    blob, whole, loads = truncated
    with pytest.raises(InputError, match=f"Delete {re.escape(str(blob))} .* or copy a whole one over it"):
        loads()
    blob.write_bytes(whole)
    assert loads()


def tiny_encoder():
    torch.manual_seed(0)
    layers = [f"deberta.encoder.layer.{number}" for number in range(2)]
    linear = [f"attention.self.{each}_proj" for each in ("query", "key", "value")]
    linear += ["attention.output.dense", "intermediate.dense", "output.dense"]
    normed = ["deberta.embeddings", "deberta.encoder"]
    normed += [f"{layer}.{each}" for layer in layers for each in ("attention.output", "output")]
    shapes = {f"{layer}.{each}": (HEAD_WIDTH, HEAD_WIDTH) for layer in layers for each in linear}
    shapes |= {f"{each}.LayerNorm": (HEAD_WIDTH,) for each in normed}
    shapes["deberta.encoder.rel_embeddings"] = (512, HEAD_WIDTH)
    weights = {f"{name}.weight": torch.randn(shape) for name, shape in shapes.items()}
    return Encoder(weights | {f"{name}.bias": torch.zeros(HEAD_WIDTH) for name in shapes}, 0, 0).eval()


def test_a_truncated_export_is_made_again_or_named(tmp_path, monkeypatch):
    monkeypatch.setattr(exported, "cached_assets_path", lambda *_: tmp_path)
    embedded, positions = torch.randn(1, 4, HEAD_WIDTH), torch.arange(4)[None]
    inputs = embedded, positions, positions * 0, tiny_encoder().shape.empty_cache(embedded)

    def states(build=tiny_encoder):
        return exported.ExportedEncoder("tiny", build)(*inputs)[0]

    expected = states()
    [path] = tmp_path.glob("*.onnx")
    whole = path.read_bytes()
    for length in (0, 2, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        assert torch.equal(states(), expected)
    assert torch.equal(states(lambda: pytest.fail("A whole export was made again")), expected)

    path.write_bytes(whole[:100])
    path.with_suffix(".partial").mkdir()  # So that the new one cannot be written, even by root.
    with pytest.raises(InputError, match=f"{re.escape(str(path))} .* free space and write access"):
        states()
