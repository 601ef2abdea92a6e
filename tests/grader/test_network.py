import pytest
import torch
from scipy.special import softmax
from transformers import AutoModel

from grader import Question
from grader.errors import InputError
from grader.inference.features import Featurizer, Lexicon
from grader.models.base import base_tokenizer, base_weights
from grader.models.encoder import Encoder
from grader.models.folder import SHIPPED, load_model
from grader.models.running import CpuRunner, Runner, choose_device
from grader.models.saca import EMBEDDINGS

ANSWERS = [
    "less dense",
    "The molecules are held apart by hydrogen bonds. So a litre of it weighs less than water.",
    "no",
]


@pytest.fixture(scope="module")
def stored():
    return load_model(SHIPPED)


@pytest.fixture(scope="module")
def base(stored):
    return base_weights(stored.config.architecture)


@pytest.fixture(scope="module")
def batched(stored, base):
    """The GPU's way of running, on whatever device there is."""
    return Runner(stored, base, choose_device())


@pytest.fixture
def items(stored, base, ice):
    question, lexicon = Question(**ice), Lexicon(base_tokenizer(stored.config.architecture), base[EMBEDDINGS])
    featurizer = Featurizer(question, question.key_points, lexicon)
    return [featurizer.read(featurizer.normalize(text)).item for text in ANSWERS]


def test_the_shipped_weights_are_within_25_mb():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 25_000_000


@torch.no_grad()
def test_the_untuned_encoder_equals_the_stock_one_on_a_lone_pair(stored, base):
    architecture = stored.config.architecture
    tokens = torch.tensor([base_tokenizer(architecture).encode("The cat sat on the mat. " * 22, "A cat sits.").ids])
    stock = AutoModel.from_pretrained(architecture.base, revision=architecture.revision, dtype=torch.float32)
    embedded, positions = base[EMBEDDINGS][tokens].float(), torch.arange(tokens.shape[1])[None]
    encoder, expected = Encoder(base, rank=4, tuned_layers=2), stock(tokens, output_hidden_states=True).hidden_states
    states, _, halfway = encoder(embedded, positions, positions * 0, encoder.shape.empty_cache(embedded))
    torch.testing.assert_close((states, halfway), (expected[12], expected[6]), atol=1e-3, rtol=0)


def test_padding_and_batching_change_nothing(batched, items):
    for together, item in zip(batched.run(items), items, strict=True):
        torch.testing.assert_close(together, batched.run([item])[0], atol=2e-3, rtol=0)


def test_running_out_of_memory_leads_to_smaller_batches(batched, items, monkeypatch):
    expected, run = batched.run(items), batched._run

    def cramped(batch):
        if len(batch) > 1:
            raise torch.OutOfMemoryError
        return run(batch)

    monkeypatch.setattr(batched, "_run", cramped)
    monkeypatch.setattr(batched, "_batch_tokens", 10_000)
    torch.testing.assert_close(batched.run(items), expected, atol=2e-3, rtol=0)


def test_the_exported_encoder_agrees_with_torch(stored, base, batched, items):
    for exported, exact in zip(CpuRunner(stored, base).run(items), batched.run(items), strict=True):
        torch.testing.assert_close(softmax(exported.verdicts, 1), softmax(exact.verdicts, 1), atol=0.06, rtol=0)


@pytest.mark.parametrize("name", ["cuda:99", "tpu", "cuda:x"])
def test_a_device_that_is_not_there_is_named(name):
    with pytest.raises(InputError, match="no device"):
        choose_device(name)
