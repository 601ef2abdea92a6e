from dataclasses import replace

import pytest
import torch
from scipy.special import softmax
from transformers import AutoModel

from grader import Question
from grader.errors import InputError
from grader.inference.features import Featurizer, Lexicon
from grader.models.base import base_tokenizer, base_weights
from grader.models.captured import bucket
from grader.models.encoder import Encoder
from grader.models.folder import SHIPPED, load_model
from grader.models.inputs import collate
from grader.models.running import CpuRunner, GpuRunner, choose_device
from grader.models.saca import EMBEDDINGS, SacaKi
from grader.training.transfer import PartlyFrozenEncoder

ANSWERS = [
    (
        {"question": "Why does ice float?", "key_points": ["Ice is less dense than water.", "It has an open lattice."]},
        ["less dense", "The molecules are held apart by hydrogen bonds. So a litre of it weighs less than water."],
    ),
    ({"question": "What does a fuse do when too much current flows?", "key_points": ["It melts."]}, ["no"]),
]


@pytest.fixture(scope="module")
def stored():
    return load_model(SHIPPED)


@pytest.fixture(scope="module")
def base(stored):
    return base_weights(stored.config.architecture)


def gpu_runner(stored, base, dtype):
    """The GPU's way of running, on whatever device there is."""
    runner = GpuRunner(stored, base, choose_device(), dtype)
    runner._network.encoder._tokens_at_once = 96
    return runner


@pytest.fixture(scope="module")
def batched(stored, base):
    return gpu_runner(stored, base, torch.float32)


@pytest.fixture(scope="module")
def items(stored, base):
    """Answers to two questions, of different lengths and numbers of points."""
    lexicon, items = Lexicon(base_tokenizer(stored.config.architecture), base[EMBEDDINGS]), []
    for fields, answers in ANSWERS:
        question = Question(**fields)
        featurizer = Featurizer(question, question.key_points, lexicon)
        items += [featurizer.read(featurizer.normalize(text)).item for text in answers]
    return items


@pytest.fixture(scope="module")
def expected(batched, items):
    return batched.run(items)


def assert_verdicts_close(outputs, expected, tolerance):
    for ours, theirs in zip(outputs, expected, strict=True):
        torch.testing.assert_close(softmax(ours.verdicts, 1), softmax(theirs.verdicts, 1), atol=tolerance, rtol=0)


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


@torch.no_grad()
def test_buckets_and_batches_give_what_the_network_gives_a_lone_answer(stored, base, items, expected):
    network = SacaKi(stored.config.architecture, base).eval().to(device := choose_device())
    network.load_state_dict(stored.weights)
    for item, output in zip(items, expected, strict=True):
        batch = collate([item]).to(device)
        alone = network(batch, network.encode_prefix(batch))
        torch.testing.assert_close(list(output), [part.cpu().numpy() for part in alone], atol=2e-3, rtol=0)


def test_buckets_are_few_and_tight():
    assert len({bucket(length) for length in range(1, 1025)}) == 11
    assert all(length <= bucket(length) < 1.5 * length for length in range(32, 5000))


def test_the_captured_encoder_reads_no_value_back_from_its_device(stored, base):
    """A CUDA graph cannot, and nor can a tensor on the meta device, which has only a shape."""
    encoder = Encoder(base, 0, 0, range(2)).to("meta", torch.float16)
    embedded = torch.empty(2, 32, encoder.shape.width, device="meta")
    positions = torch.empty(2, 64, dtype=torch.long, device="meta")
    states, *_ = encoder(embedded, positions, positions, encoder.shape.empty_cache(embedded, 32), by_shape=True)
    assert (states.shape, states.dtype) == (embedded.shape, torch.float16)


def test_half_precision_gives_the_same_verdicts(stored, base, items, expected):
    assert_verdicts_close(gpu_runner(stored, base, torch.float16).run(items[:1]), expected[:1], 0.005)


def test_running_out_of_memory_leads_to_smaller_batches(batched, items, expected, monkeypatch):
    run = batched._run

    def cramped(batch):
        if len(batch) > 1:
            raise torch.OutOfMemoryError
        return run(batch)

    monkeypatch.setattr(batched, "_run", cramped)
    monkeypatch.setattr(batched, "_batch_tokens", 10_000)
    torch.testing.assert_close(batched.run(items), expected, atol=1e-5, rtol=0)


def test_the_exported_encoder_agrees_with_torch_and_its_batch_leaves_no_trace(stored, base, items, expected):
    runner = CpuRunner(stored, base)
    together = runner._run(items)
    assert_verdicts_close(together, expected, 0.06)
    torch.testing.assert_close(together, [runner.run([item])[0] for item in items], atol=0, rtol=0)


def test_a_partly_frozen_encoder_gives_the_same_verdicts_and_trains_only_its_top(stored, base, items):
    architecture = replace(stored.config.architecture, tuned_layers=10)
    network = SacaKi(architecture, base).eval()
    network.load_state_dict(stored.weights, strict=False)
    batch = collate(items)
    with torch.no_grad():
        whole = network(batch, network.encode_prefix(batch)).verdicts.softmax(1)
    network.encoder = PartlyFrozenEncoder(architecture, base, network.encoder)
    verdicts = network(batch, network.encode_prefix(batch)).verdicts.softmax(1)
    torch.testing.assert_close(verdicts, whole, atol=0.06, rtol=0)
    verdicts[:, 0].sum().backward()
    assert network.encoder.upper.layers[0].ffn_in.up.grad.any()


@pytest.mark.parametrize("name", ["cuda:99", "tpu", "cuda:x"])
def test_a_device_that_is_not_there_is_named(name):
    with pytest.raises(InputError, match="no device"):
        choose_device(name)
