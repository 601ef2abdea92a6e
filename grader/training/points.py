"""What the training loop needs for a model of key points: batches of prepared samples, and their loss."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from grader.inference.features import Featurizer, Lexicon
from grader.models.encoder import Encoder
from grader.models.inputs import Item, collate, pad
from grader.models.likelihood import Marks
from grader.models.saca import COVERED, EXTRA_CLAIM, MISSING, NON_DOMAIN, Output, SacaKi
from grader.schema import Rubric
from grader.training.augment import epoch_samples
from grader.training.corpus import Corpus, Sample
from grader.training.loop import Schedule, has_bfloat16, mixed_precision, optimise

_UNKNOWN = -1
_RUN = 4
_EXPRESSED: dict[tuple[int, ...], int] = {(COVERED,): 1, (MISSING,): 0}
"""Whether a verdict says that the key information is there."""


@dataclass(frozen=True)
class Prepared:
    sample: Sample
    rubrics: list[Rubric]
    item: Item
    evidence: list[list[int]]
    """For each key point and word of the answer: 1, 0 or unknown."""


def prepare(samples: Iterable[Sample], lexicon: Lexicon) -> list[Prepared]:
    """Key points only: a mark says nothing of which wording was covered, or of the misconceptions."""
    featurizers: dict[str, Featurizer] = {}
    prepared = []
    for sample in samples:
        rubrics = sample.question.rubrics
        if (version := sample.question.version) not in featurizers:
            points = [point for rubric in rubrics for point in rubric.key_points]
            featurizers[version] = Featurizer(sample.question, points, lexicon)
        text = featurizers[version].normalize(sample.text)
        reading = featurizers[version].read(text)
        places = [text.typed((word.start, word.end)) if text.text else (0, 0) for word in reading.words]
        evidence = [
            [int(any(start < high and low < end for start, end in spans)) for low, high in places]
            for spans in sample.evidence or ()
        ]
        unknown = [[_UNKNOWN] * len(reading.words)] * len(reading.item.points)
        prepared.append(Prepared(sample, rubrics, reading.item, evidence or unknown))
    return prepared


def batches(prepared: Sequence[Prepared], tokens: int) -> Iterator[list[Prepared]]:
    """Samples of like length, about `tokens` to a batch once padded. A few share each reading of a question."""
    places: Counter[tuple[object, ...]] = Counter()
    runs = defaultdict(list)
    for each in prepared:
        kind = (round(4 * math.log(each.item.size)), each.item.question)
        runs[kind, places[kind] // _RUN].append(each)
        places[kind] += 1
    batch: list[Prepared] = []
    for key in sorted(runs, key=lambda key: (key[0][0], len(key[0][1]) // 24)):
        for each in runs[key]:
            if batch and (len(batch) + 1) * max(other.item.size for other in [each, *batch]) > tokens:
                yield batch
                batch = []
            batch.append(each)
    if batch:
        yield batch


def run(network: SacaKi, batch: Sequence[Prepared]) -> Output:
    device = network.embeddings.device
    inputs = collate([each.item for each in batch]).to(device)
    with mixed_precision(device):
        return network(inputs, network.encode_prefix(inputs))


def _binary_loss(logits: Tensor, targets: Tensor) -> Tensor:
    targets = targets.to(logits.device)
    return functional.binary_cross_entropy_with_logits(logits, targets.clamp(min=0).float(), reduction="none") * (
        targets >= 0
    )


def batch_loss(batch: Sequence[Prepared], output: Output) -> Tensor:
    marks = Marks([each.rubrics for each in batch], [each.sample.mark for each in batch], output.verdicts.device)
    evidence = pad([row for each in batch for row in each.evidence], _UNKNOWN)
    flags = np.full((len(batch), 2), _UNKNOWN)
    for row, each in zip(flags, batch, strict=True):
        row[NON_DOMAIN] = each.sample.kind in ("blank", "plea") or each.sample.mark.labels == ("non_domain",)
        row[EXTRA_CLAIM] = _UNKNOWN if each.sample.extra_claim is None else each.sample.extra_claim
    by_word = _binary_loss(output.evidence, evidence).sum(1) / (evidence >= 0).sum(1).clamp(min=1).to(
        output.evidence.device
    )
    expressed = [
        _EXPRESSED.get(verdicts, _UNKNOWN)
        for each in batch
        for verdicts in each.sample.mark.points or [()] * len(each.item.points)
    ]
    by_key = _binary_loss(output.key_share.logit(), torch.tensor(expressed))
    by_flag = _binary_loss(output.flags, torch.from_numpy(flags))
    return marks.loss(output.verdicts) + by_word.sum() + by_key.sum() / 2 + by_flag.sum()


def plan_epoch(corpora: Sequence[Corpus], lexicon: Lexicon, schedule: Schedule, epoch: int) -> list[list[Prepared]]:
    random = Random(f"{schedule.seed} {epoch}")
    samples = [sample for corpus in corpora for sample in epoch_samples(corpus, random)]
    random.shuffle(samples)
    planned = list(batches(prepare(samples[: schedule.limit], lexicon), schedule.batch_tokens))
    return random.sample(planned, len(planned))


def fit(network: SacaKi, corpora: Sequence[Corpus], lexicon: Lexicon, schedule: Schedule, checkpoint: Path) -> None:
    epochs = tqdm(range(schedule.epochs), desc="Preparing", unit="epoch")
    plan = [plan_epoch(corpora, lexicon, schedule, epoch) for epoch in epochs]
    for module in network.modules():
        if isinstance(module, Encoder) and has_bfloat16(network.embeddings.device):
            module.narrow_to(torch.bfloat16)
    optimise(network, plan, lambda batch: batch_loss(batch, run(network, batch)), schedule, checkpoint)
