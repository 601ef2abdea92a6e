"""Makes one epoch's samples: the marked answers, varied, and generated ones that teach against leniency."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from grader.languages import ENGLISH
from grader.models.likelihood import Mark, Verdicts
from grader.models.saca import CONTRADICTED, COVERED, MISSING, PARTLY
from grader.schema import MAX_ANSWER_CHARS, KeyPoint, Label, Question, Rubric, Status
from grader.scoring import tally
from grader.text.identification import marking_language
from grader.text.wordlists import conjunction
from grader.text.words import Word, content_stems, split_words
from grader.training.corpus import Corpus, Sample
from grader.training.written import HEDGED

_MOST_PER_QUESTION = {"label": 56, "score": 10, "point": 14}
"""Answers an epoch, by how the corpus is marked. A hundred answers to one question would teach it by heart, and a
score says little about any one key point."""
_SHORT_OF_FULL: tuple[Label, ...] = ("partially_correct_incomplete", "contradictory", "irrelevant")
_HEDGES = [
    "Either {} or {}.",
    "{}. Or maybe {}.",
    "{}, or possibly {}.",
    "It could be that {}, but it could also be that {}.",
    "{}. Alternatively, {}. One of these.",
    "Perhaps {}. Then again {}. I can't decide.",
    "{}, or else {}",
    "{}. On the other hand it might be that {}.",
]


def epoch_samples(corpus: Corpus, random: Random) -> Iterator[Sample]:
    by_question = defaultdict(list)
    for sample in corpus.samples:
        by_question[sample.question.id].append(sample)
    for samples in by_question.values():
        question = samples[0].question
        negatives = [
            each for each in random.choices(corpus.samples, k=40) if _unrelated(corpus, each.question, question)
        ]
        vary = _by_point if corpus.marked_by == "point" else _by_answer
        most = corpus.per_question or _MOST_PER_QUESTION[corpus.marked_by]
        yield from vary(samples, [each.text for each in negatives], most, random)


def _unrelated(corpus: Corpus, first: Question, second: Question) -> bool:
    """Only with many subjects can an answer from another be trusted to say nothing on this one."""
    return len(set(corpus.modules.values())) > 5 and corpus.modules.get(first.id) != corpus.modules.get(second.id)


def _by_answer(samples: list[Sample], negatives: list[str], most: int, random: Random) -> Iterator[Sample]:
    question = samples[0].question
    whole = unsplit(question)
    for sample in random.sample(samples, min(most, len(samples))):
        yield replace(sample, question=whole) if random.random() < 0.4 else sample
    if question.references:
        reference = random.choice(question.references).text
        yield Sample(question, reference, Mark(labels=("correct",)))
        if heap := _heap([reference], marking_language(question), random):
            yield Sample(question, heap, Mark(labels=_SHORT_OF_FULL))
    if negatives and random.random() < 0.5:
        yield Sample(question, negatives[0], Mark(labels=("irrelevant",)))


def _by_point(samples: list[Sample], negatives: list[str], most: int, random: Random) -> Iterator[Sample]:
    question = samples[0].question
    bare = question.model_copy(update={"key_points": [], "groups": []})
    reworded = _reworded(question, samples, random)
    asides = [
        each.text
        for each in samples
        if each.kind in ("near", "off_topic", "echo", "plea") and not any(each.evidence or ())
    ]
    pool = [*samples, *_generated(question, samples, negatives, random)]
    for sample in random.sample(pool, min(len(pool), most)):
        chance = random.random()
        if chance < 0.15 and asides and sample.kind not in ("blank", "hedge", "word_list"):
            sample = _padded(sample, random.sample(asides, random.randint(1, len(asides))), random)
        elif 0.15 < chance < 0.175 and negatives and sample.kind != "blank":
            sample = replace(_padded(sample, negatives[: random.choice([1, 2, 4, 8, 28])], random), extra_claim=None)
        elif chance < 0.4:
            sample = replace(sample, text=_careless(sample.text, random))
        chance = random.random()
        if chance < 0.15 and question.derived and sample.kind:
            yield as_bare(sample)
        else:
            yield (
                replace(sample, question=reworded)
                if chance < 0.25 and sample.kind not in ("word_list", "hollow")
                else sample
            )
    if random.random() < 0.1 and question.derived:
        yield Sample(bare, question.references[0].text, Mark(labels=("correct",)))


def unsplit(question: Question) -> Question:
    """With a model answer left whole as one key point, a person's label is that point's verdict, `partly` included."""
    wholes = [
        Rubric(key_points=[KeyPoint(text=each.text)], reference=place) for place, each in enumerate(question.references)
    ]
    return question.model_copy(update={"derived": wholes})


def as_bare(sample: Sample) -> Sample:
    """The same answer, to be judged against the model answer alone."""
    return Sample(
        sample.question.model_copy(update={"key_points": [], "groups": []}),
        sample.text,
        whole_mark(sample),
        sample.id,
        sample.kind,
        None,
        sample.extra_claim,
    )


def whole_mark(sample: Sample) -> Mark:
    """The label that the marks on the teacher's key points amount to."""
    verdicts = sample.mark.points
    made: dict[Verdicts, Status] = {(COVERED,): "covered", (PARTLY,): "partly"}
    statuses = [made.get(each, "missing") for each in verdicts]
    score, _ = tally(sample.question.rubrics[0], statuses)
    if score == 1:
        return Mark(labels=("correct",))
    if (CONTRADICTED,) in verdicts:
        return Mark(labels=("contradictory",), score=score)
    if score > 0:
        return Mark(labels=("partially_correct_incomplete",), score=score)
    return Mark(labels=("irrelevant",)) if set(verdicts) == {(MISSING,)} else Mark(labels=_SHORT_OF_FULL, score=0.0)


def _phrases(samples: Sequence[Sample], point: int, verdict: int) -> list[str]:
    """Students' phrases that give this verdict on this key point and touch no other."""
    found = []
    for sample in samples:
        spans = sample.evidence or ()
        if (
            sample.mark.points[point] == (verdict,)
            and len(spans[point]) == 1
            and sum(spans[point][0] in each for each in spans) == 1
        ):
            found.append(sample.text[slice(*spans[point][0])])
    return found


def _reworded(question: Question, samples: Sequence[Sample], random: Random) -> Question:
    fluent = [
        sample
        for sample in samples
        if sample.kind in ("paraphrase", "partial", "unsure", "mixed", "extra", "jargon", "long")
    ]
    points = []
    for index, point in enumerate(question.key_points):
        wordings = [each for each in _phrases(fluent, index, COVERED) if 0.7 < len(each) / len(point.text) < 1.3]
        text = random.choice(wordings) if wordings else point.text
        points.append(KeyPoint(text=text[0].upper() + text[1:], group=point.group))
    return question.model_copy(update={"key_points": points})


def _generated(question: Question, samples: list[Sample], negatives: list[str], random: Random) -> Iterator[Sample]:
    count = len(question.key_points)
    texts = [point.text for point in question.key_points]

    def empty(text: str, kind: str) -> Sample:
        return Sample(question, text, Mark([(MISSING,)] * count), "", kind, [[]] * count, False)

    listed = question.groups or any(sample.kind == "list" for sample in samples)
    if random.random() < 0.6 and not listed and (heap := _heap(texts, marking_language(question), random)):
        yield empty(heap, "word_list")
    if random.random() < 0.4 and (frames := _hollow(texts, question, random)):
        yield empty(frames, "hollow")
    if random.random() < 0.2:
        yield empty(question.question, "echo")
    if negatives and random.random() < 0.3:
        yield empty(negatives[-1], "off_topic")
    for _ in range(min(count - 1, 2)):
        yield _assembled(question, samples, random)


def _assembled(question: Question, samples: list[Sample], random: Random) -> Sample:
    """A new answer, from phrases of different students: right, wrong, hedged or silent on each key point."""
    count = len(question.key_points)
    verdicts: list[Verdicts] = [(MISSING,)] * count
    text, evidence = "", [list[tuple[int, int]]() for _ in range(count)]
    order, language = random.sample(range(count), count), marking_language(question)
    both_of, either = conjunction(language), conjunction(language, "or")
    hedges = _HEDGES if language == ENGLISH else [f"{{}}{gap} {either} {{}}" for gap in ("", ",", ".")]
    for point in order:
        right = [question.key_points[point].text.rstrip("."), *_phrases(samples, point, COVERED)]
        wrong = _phrases(samples, point, CONTRADICTED)
        chance = random.random()
        if chance < 0.25 and (text or point != order[-1]):
            continue
        if 0.6 < chance < 0.72 and (half := _half(question.key_points[point].text, question, random)):
            phrase, verdicts[point] = half, (PARTLY,)
        elif chance < 0.72 or not wrong:
            phrase, verdicts[point] = random.choice(right), (COVERED,)
        elif chance < 0.86:
            phrase, verdicts[point] = random.choice(wrong), (CONTRADICTED,)
        else:
            sides = random.sample([random.choice(right), random.choice(wrong)], 2)
            both = random.random() < 0.3
            phrase = ("{}. {}" if both else random.choice(hedges)).format(*sides).rstrip(".")
            verdicts[point] = (CONTRADICTED, MISSING) if both else HEDGED
        evidence[point].append((len(text), len(text) + len(phrase)))
        text += phrase + random.choice([". ", ". ", f", {both_of} ", "; ", "\n", ", "])
    text = text.removesuffix(f" {both_of} ").rstrip(",; \n")
    return Sample(question, text, Mark(verdicts), "", "assembled", evidence, None)


def _new_words(words: Sequence[Word], question: Question) -> list[Word]:
    """The content words that the question does not give."""
    given = content_stems(split_words(question.question, marking_language(question)))
    return [word for word in words if word.is_content and word.stem not in given]


def _half(text: str, question: Question, random: Random) -> str | None:
    """A long key point as it is half remembered: its start or end, with half of what it adds to the question."""
    new = _new_words(split_words(text, marking_language(question)), question)
    if len(new) < 4:
        return None
    return random.choice([text[: new[(len(new) - 1) // 2].end], text[new[len(new) // 2].start :].rstrip(".")])


def _heap(texts: Sequence[str], language: str, random: Random) -> str | None:
    """The key words in no order. None where so few words would still make the point."""
    groups = [[word.text for word in split_words(text, language) if word.is_content] for text in texts]
    if min(map(len, groups)) < 3:
        return None
    words = list(dict.fromkeys(word.lower() for group in groups for word in group))
    if len(words) < 5:
        return None
    return random.choice([" ", ", "]).join(
        random.sample(words, random.randint(max(5, len(words) * 2 // 3), len(words)))
    )


def _hollow(texts: Sequence[str], question: Question, random: Random) -> str | None:
    """The key points with all but one of the words that they add to the question left out, or blanked."""
    language = marking_language(question)
    blank, frames = random.choice(["", "", "___", "..."]), []
    for text in texts:
        words = split_words(text, language)
        new = _new_words(words, question)
        gone = random.sample(new, len(new) - (len(new) > 3))
        if gone and len(words) - len(gone) > 1:
            frames.append("".join(word.gap + (blank if word in gone else word.text) for word in words))
    return ". ".join(frames) or None


def _padded(sample: Sample, asides: Sequence[str], random: Random) -> Sample:
    cut = random.randint(0, len(asides))
    before, after = (
        "".join(aside.rstrip(".") + ". " for aside in part)[: MAX_ANSWER_CHARS // 2 - 400]
        for part in (asides[:cut], asides[cut:])
    )
    evidence = [[(start + len(before), end + len(before)) for start, end in spans] for spans in sample.evidence or ()]
    return replace(sample, text=f"{before}{sample.text.rstrip('.')}. {after}".strip(), evidence=evidence)


def _careless(text: str, random: Random) -> str:
    """Lower case, no punctuation or slips of the finger. The length is kept, so that offsets hold."""

    def slip(word: re.Match[str]) -> str:
        letters, at = list(word[0]), random.randint(1, len(word[0]) - 2)
        if random.random() < 0.1:
            letters[at], letters[at + 1] = letters[at + 1], letters[at]
        elif random.random() < 0.1 and letters[at] in "aeiou":
            letters[at] = random.choice("aeiou")
        return "".join(letters)

    text = re.sub(r"[A-Z](?=[a-z])", lambda letter: letter[0].lower(), text)
    if random.random() < 0.4:
        text = re.sub(r"[,.;](?= )", " ", text)
    return re.sub(r"[a-z]{5,}", slip, text) if random.random() < 0.5 else text
