"""What goes into marking and what comes out. Unknown fields are ignored."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Protocol, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator, model_validator

from grader.languages import language_code

MAX_ANSWER_CHARS = 5000
MAX_KEY_POINTS = 30
MAX_REFERENCES = 20
MAX_EXAMPLES = 500
MAX_GLOSSARY_ENTRIES = 500
MAX_RUBRIC_CHARS = 10_000
"""All that an answer is compared with, together."""

Label = Literal["correct", "partially_correct_incomplete", "contradictory", "irrelevant", "non_domain"]
Status = Literal["covered", "partly", "missing", "contradicted"]
ReviewReason = Literal[
    "unsure",
    "extra_claim",  # full marks, but beside a false claim or surplus guesses
    "language",
    "code",
    "formula",
    "too_long",
]
Span = tuple[int, int]
"""Start and end, in code points."""

Wording = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_ANSWER_CHARS)]
Term = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]
GlossaryEntry = Annotated[list[Term], Field(min_length=2, max_length=10)]
"""Terms that mean the same."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class Reference(Record):
    """A model answer."""

    text: Wording


class KeyPoint(Record):
    text: Wording
    weight: float = Field(default=1, gt=0)
    hint: str | None = None
    group: str | None = None
    wordings: list[Wording] = Field(default=[], max_length=10)
    """Other ways to say it. Covering any of them covers the point."""
    tolerance: float | None = Field(default=None, ge=0)
    """How far the first quantity in `text` may be out, in its own unit."""
    key_terms: list[Term] = Field(default=[], max_length=10)
    """The words of `text` that carry the mark, in place of those that Keymark would choose."""
    exact: list[Term] = Field(default=[], max_length=10)
    """Terms that the answer must hold, spelt just so."""
    rejected: list[Wording] = Field(default=[], max_length=10)
    """Statements that cost the point."""
    units_required: bool = False
    all_or_nothing: bool = False
    """Made only in part, it earns nothing."""

    @model_validator(mode="after")
    def _holds_its_key_terms(self) -> Self:
        if absent := [term for term in self.key_terms if term.lower() not in self.text.lower()]:
            raise ValueError(f"the key term {absent[0]!r} is not in the key point's text")
        return self


class Misconception(Record):
    """A known wrong idea. Stating it changes no mark; it is reported, so that its feedback can be shown."""

    text: Wording
    feedback: str = ""


class Group(Record):
    """Key points of which any `needed` earn the group's marks."""

    id: str
    needed: int = Field(ge=1)


class Part(Record):
    """A stretch of a model answer, and what it was read as."""

    start: int = Field(ge=0)
    end: int = Field(ge=0)
    role: Literal["point", "wording", "rejected", "aside"]
    text: str
    """As it would stand alone, which may take a subject from earlier in the sentence."""
    point: int | None = None
    """The key point that it is, rewords or costs."""


class Rubric(Record):
    """One way to earn full marks: the teacher's key points, or those read from one model answer."""

    key_points: list[KeyPoint] = Field(min_length=1, max_length=MAX_KEY_POINTS)
    groups: list[Group] = []
    ordered: bool = False
    all_or_nothing: bool = False
    reference: int | None = None
    parts: list[Part] = []
    unsure: bool = False
    """The model answer could well be read another way, so its author should look."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        _check_groups(self.key_points, self.groups)
        return self


def _check_groups(points: list[KeyPoint], groups: list[Group]) -> None:
    needed = {group.id: group.needed for group in groups}
    if len(needed) < len(groups):
        raise ValueError("two groups have the same id")
    sizes = Counter(point.group for point in points if point.group is not None)
    if unknown := sizes.keys() - needed.keys():
        raise ValueError(f"a key point names the group {min(unknown)!r}, which is not in `groups`")
    for name, count in needed.items():
        if sizes[name] < count:
            raise ValueError(f"group {name!r} needs {count} key points but has {sizes[name]}")


def _length(points: list[KeyPoint]) -> int:
    return sum(len(text) for point in points for text in (point.text, *point.wordings, *point.rejected))


class Example(Record):
    """An answer that a teacher has marked, by key point (`points`), by `score` (0 to 1) or by `label`."""

    text: Wording
    label: Label | None = None
    score: float | None = Field(default=None, ge=0, le=1)
    points: list[Status | None] | None = None

    @model_validator(mode="after")
    def _is_marked(self) -> Self:
        if self.label is None and self.score is None and not any(self.points or ()):
            raise ValueError("an example needs a label, a score or points")
        return self


class FeatureStore(Protocol):
    """Keeps one question's example features, by the example's text, beyond the life of a process.

    `key` stands for all else that they depend on. They are made from a student's words, so erase them with those.
    """

    def load(self, key: str) -> Mapping[str, bytes]: ...

    def save(self, key: str, features: Mapping[str, bytes]) -> None: ...


class Question(Record):
    id: str = ""
    question: str = Field(default="", max_length=MAX_ANSWER_CHARS)
    language: str | None = None
    """A code such as "es"; "pt-BR" is kept as "pt". With None it is proposed from the text: see `language_of`."""
    references: list[Reference] = Field(default=[], max_length=MAX_REFERENCES)
    key_points: list[KeyPoint] = Field(default=[], max_length=MAX_KEY_POINTS)
    groups: list[Group] = []
    ordered: bool = False
    """The key points must come in their order. One that is out of place is contradicted, and then none earns."""
    all_or_nothing: bool = False
    """Anything short of full marks earns nothing."""
    derived: list[Rubric] = Field(default=[], max_length=MAX_REFERENCES)
    """What `Grader.read` made of each model answer. Marking uses it as it stands, unless there are `key_points`."""
    misconceptions: list[Misconception] = Field(default=[], max_length=MAX_KEY_POINTS)
    examples: list[Example] = Field(default=[], max_length=MAX_EXAMPLES)
    glossary: list[GlossaryEntry] = Field(default=[], max_length=MAX_GLOSSARY_ENTRIES)
    """Synonyms and abbreviations. In an answer, any term of an entry stands for the one that a key point uses."""
    explanation: str = Field(default="", max_length=MAX_ANSWER_CHARS)
    """For a student who has finished the question. It changes no mark."""

    @field_validator("references", "key_points", "groups", "derived", "misconceptions", "examples", mode="before")
    @classmethod
    def _allow_null_and_bare_text(cls, items: object) -> object:
        if isinstance(items, list):
            return [{"text": item} if isinstance(item, str) else item for item in items]
        return [] if items is None else items

    @field_validator("language")
    @classmethod
    def _as_a_code(cls, tag: str | None) -> str | None:
        return language_code(tag) if tag and tag.strip() else None

    @model_validator(mode="after")
    def _is_markable(self) -> Self:
        if not self.references and not self.key_points:
            raise ValueError("a question needs a model answer in `references`, or `key_points`")
        if self.derived and [rubric.reference for rubric in self.derived] != list(range(len(self.references))):
            raise ValueError("`derived` must hold one rubric for each model answer, in order")
        stated = _length(self.key_points) or sum(len(reference.text) for reference in self.references)
        if stated + sum(len(each.text) for each in self.misconceptions) > MAX_RUBRIC_CHARS:
            raise ValueError(f"the key points or model answers come to more than {MAX_RUBRIC_CHARS:,} characters")
        # Points read from a model answer may repeat their subject, so they can outgrow it.
        if sum(_length(rubric.key_points) for rubric in self.derived) > 2 * MAX_RUBRIC_CHARS:
            raise ValueError(f"`derived` comes to more than {2 * MAX_RUBRIC_CHARS:,} characters")
        _check_groups(self.key_points, self.groups)
        for example in self.examples:
            if example.points is not None and len(example.points) != len(self.only_points):
                raise ValueError("an example's `points` must hold one status for each of `key_points`")
        return self

    @property
    def rubrics(self) -> list[Rubric]:
        """The ways to earn full marks. There are none until bare model answers have been read."""
        own = [Rubric(key_points=self.key_points, groups=self.groups)] if self.key_points else self.derived
        rules = {name: True for name in ("ordered", "all_or_nothing") if getattr(self, name)}
        return [rubric.model_copy(update=rules) for rubric in own]

    @property
    def only_points(self) -> list[KeyPoint]:
        """Those of its one rubric, which an example's `points` judge. Empty if it has several."""
        return self.key_points or (self.derived[0].key_points if len(self.derived) == 1 else [])

    @property
    def version(self) -> str:
        """Changes whenever anything that can change a mark does."""
        unmarked: dict[str, Any] = {
            "id": True,
            "explanation": True,
            "key_points": {"__all__": {"hint"}},
            "derived": {"__all__": {"parts", "unsure"}},
            "misconceptions": {"__all__": {"feedback"}},
        }
        # A subclass's fields change no mark.
        content = self.model_dump(include=set(Question.model_fields), exclude_defaults=True, exclude=unmarked)
        return hashlib.sha256(ascii(content).encode()).hexdigest()[:12]


class Answer(Record):
    id: str = ""
    question_id: str = ""
    text: str


class PointResult(Record):
    text: str
    status: Status
    evidence: list[Span]
    """The student's words that make or contradict the point, as offsets into the answer as typed."""
    missing_terms: list[str]
    """Key terms, in lower case, that the answer does not express. Empty when covered or not `required`."""
    key_terms: list[Span]
    """Where every key term stands in `text`."""
    required: bool
    """False for a point left over once its group has enough. It is not to be shown as missing."""
    worth: float
    """The share of the score that covering this point earns."""
    earned: float
    """The share it did earn. These add up to the score."""


class Result(Record):
    """`label` and `score` are None, and `key_points` is empty, for text that the grader cannot judge."""

    id: str
    question_id: str
    label: Label | None
    score: float | None
    confidence: float
    needs_review: bool
    review_reason: ReviewReason | None
    key_points: list[PointResult]
    reference: int | None
    """The model answer that the key points were derived from; None when they are the teacher's."""
    misconceptions: list[int] = []
    """The places, in the question's `misconceptions`, of those that the answer states."""
    rubric_version: str
    model_version: str


class Alignment(Record):
    """How one key point's words attend to an answer's: a row of `weights` for each, summing to 1."""

    point_words: list[str]
    answer_words: list[str]
    weights: list[list[float]]
