from itertools import product
from pathlib import Path
from random import Random

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from grader import Question
from grader.rubric.assembly import assemble
from grader.rubric.caution import made_safe
from grader.rubric.crf import CRF
from grader.rubric.lists import mend_lists
from grader.rubric.tagger import Tokens
from grader.training.model_answers import parse_model_answer, read_model_answers
from grader.training.restyle import restyle


def assembled(question, answer):
    item = parse_model_answer("test", f"Q: {question}\nA: {answer}")
    return assemble(item.question, item.answer, item.tagged, 0, False)


def texts(rubric):
    return [point.text for point in rubric.key_points]


def test_the_crf_agrees_with_enumeration():
    torch.manual_seed(0)
    crf, emissions = CRF(torch.tensor([[1, 1, 0], [1, 1, 1], [1, 0, 1]]).bool()), torch.randn(1, 4, 3)
    torch.nn.init.normal_(crf.transitions)
    paths = torch.tensor(list(product(range(3), repeat=4)))
    likelihoods = crf.log_likelihood(emissions.expand(len(paths), -1, -1), paths, torch.ones_like(paths).bool())
    assert likelihoods.exp().sum().item() == pytest.approx(1, abs=1e-4)
    assert crf.viterbi(emissions[0]) == paths[likelihoods.argmax()].tolist()


def test_a_lead_makes_points_stand_alone_and_the_rest_is_set_aside():
    rubric = assembled(
        "Why?", "{l A quota}, as we saw, {p+ limits\nimports} and {p+ raises no revenue}. Week 4 slides."
    )
    assert texts(rubric) == ["A quota limits imports", "A quota raises no revenue"]
    assert [part.text for part in rubric.parts if part.role == "aside"] == ["as we saw", "Week 4 slides"]


@pytest.mark.parametrize(
    ("answer", "weights"),
    [
        ("{p heat} ({m 2}); {p light} ({m 0,5})", [2, 0.5]),
        ("{m 2} marks for {p heat}, {m 1} for {p light} and {p sound}", [2, 0.5, 0.5]),
        ("{p heat}, {p light} ({m 1} mark each); {p sound} [{m 3}]", [1, 1, 3]),
    ],
)
def test_marks_go_to_their_points(answer, weights):
    assert [point.weight for point in assembled("Why?", answer).key_points] == weights


@pytest.mark.parametrize(
    ("question", "answer", "needed"),
    [
        ("Name {n two}.", "{o a}, {o b}, {o c}", [2]),
        ("Name some.", "{o a}, {o b}, {o c}, {o d}. Max {n 3}.", [3]),
        ("Name some.", "Any {n two} of {p a}, {p b}, {p c}", [2]),
        ("Name {n two}.", "{o a} and {o b}", []),
        ("Give {n one} use and {n two} risks.", "Uses: {o a}, {o b}. Risks: {g c}, {o d}, {o e}", [1, 2]),
    ],
)
def test_each_list_finds_its_count(question, answer, needed):
    assert [group.needed for group in assembled(question, answer).groups] == needed


def test_notes_become_rules():
    answer = "{p 5 mL} / {w a teaspoon}, then {p osmosis}; say {x osmosis}. "
    answer += "Not {r 5 L}. {u Units needed}, {a no part marks}."
    rubric = assembled("List them {s in order}.", answer)
    dose, term = rubric.key_points
    assert (dose.wordings, dose.rejected, dose.units_required) == (["a teaspoon"], ["5 L"], True)
    assert (term.exact, term.units_required, rubric.ordered, rubric.all_or_nothing) == (["osmosis"], False, True, True)


@pytest.mark.parametrize(
    ("question", "answer", "points", "needed"),
    [
        ("What is the capital of Peru?", "Lima. Week 4 slides.", ["Lima"], []),
        (
            "What must be shown in negligence?",
            "duty, breach, causation, remoteness",
            ["duty", "breach", "causation", "remoteness"],
            [],
        ),
        (
            "Give any two renewable sources.",
            "Wind, solar, tidal or biomass",
            ["Wind", "solar", "tidal", "biomass"],
            [2],
        ),
        ("Why do firms merge?", "Any two of:\n- scale\n- new markets\n- tax", ["scale", "new markets", "tax"], [2]),
        (
            "What does a catalyst do?",
            "It lowers the activation energy that the reacting particles\nneed.",
            ["lowers the activation energy that the reacting particles need"],
            [],
        ),
    ],
)
def test_the_trained_reader(trained_grader, question, answer, points, needed):
    (rubric,) = trained_grader.read({"question": question, "references": [answer]}).rubrics
    assert [text.removeprefix("It ") for text in texts(rubric)] == points
    assert [group.needed for group in rubric.groups] == needed


def test_the_trained_reader_reads_a_mark_scheme(trained_grader):
    answer = "Stomata close (2); less transpiration (1), accept less water loss. Do not accept wilting."
    (rubric,) = trained_grader.read({"question": "How does a leaf respond to drought?", "references": [answer]}).rubrics
    assert [(point.weight, point.wordings, point.rejected) for point in rubric.key_points] == [
        (2, [], []),
        (1, ["less water loss"], ["wilting"]),
    ]


def test_a_hyphenated_one_is_no_choice(trained_grader):
    answer = "Each category gets its own column. That column holds 1 for the category. All the others hold 0."
    (rubric,) = trained_grader.read({"question": "What is one-hot encoding?", "references": [answer]}).rubrics
    assert (len(rubric.key_points), rubric.groups) == (3, [])


def test_a_stored_reading_is_marked_by_as_it_stands(trained_grader):
    stored = {"key_points": [{"text": "Lima"}, {"text": "It is on the coast."}], "reference": 0}
    question = {"question": "What is Peru's capital?", "references": ["Lima, of course."], "derived": [stored]}
    assert trained_grader.grade(question, ["lima"])[0].score == 0.5


PIECES = ["and", "because", ",", ".", ";", ":", "\n", "- ", "(", ")", "any two", "or", "Ice", "melts fast", "1.", "é"]
PIECES += ["(2)", "max 0", "accept", "not", "/", "\u200b", "1e99 marks"]


def test_any_model_answer_gives_a_rubric_that_can_be_stored_and_marked_by(trained_grader, examples):
    @examples(25)
    @given(
        st.sampled_from(["", "Name two."]),
        st.lists(st.sampled_from(PIECES), max_size=40).map(" ".join).filter(str.strip),
    )
    def check(question, reference):
        read = trained_grader.read({"question": question, "references": [reference]})
        assert Question.model_validate_json(read.model_dump_json()) == read
        assert all(0 <= part.start < part.end <= len(read.references[0].text) for part in read.derived[0].parts)
        assert trained_grader.grade(read, ["no idea"])[0].reference == 0

    check()


def test_restyling_keeps_the_points():
    originals = read_model_answers(Path(__file__).parents[2] / "data/model-answers")[::20]
    pairs = [(each, restyle(each, ["x", "y"], Random(0))) for each in originals]
    counts = [
        [len(assemble(each.question, each.answer, each.tagged, 0, False).key_points) for each in pair]
        for pair in pairs
        if pair[1]
    ]
    assert len(counts) > 100
    assert all(before == after for before, after in counts)


def test_a_span_that_stops_short_or_runs_over_a_list_is_mended():
    assert texts(assembled("Why?", "{p It was a} 'Diktat'; {p O(log n}) time")) == ["It was a 'Diktat'", "O(log n)"]
    assert texts(assembled("Name {n two}.", "{o 2\n-2\n7}\n{o any prime\nfactor}")) == [
        "2",
        "-2",
        "7",
        "any prime factor",
    ]


@pytest.mark.parametrize(
    ("question", "answer", "roles"),
    [
        ("Name {n two}.", "{p wind}, {o sun}, {p tides}, {o waves}", "oooo"),
        ("Name them.", "{p duty}, {o breach}, {p cause}", "ppp"),
        ("How?", "1. {p Wash it}. Be gentle. 2. {o Dry it}. 3. {w Oil it}. 4. {p Store it}.", "pppp"),
        ("How?", "- {p heat} - {w warmth}\n- {p light}", "pwp"),
        ("What is wrong?", "Any will do.\n- {p It overruns}\n- {w It reads a[n]}\n- {w Off by one}", "pww"),
        ("Define it, with an example.", "{p a unit of time}, {o hour} or {o day}", "poo"),
    ],
)
def test_a_list_is_of_one_kind(question, answer, roles):
    item = parse_model_answer("test", f"Q: {question}\nA: {answer}")
    assert "".join(each.role for each in mend_lists(item.tagged, item.answer) if not each.in_question) == roles


@pytest.mark.parametrize(
    ("language", "question", "counts"),
    [
        ("id", "Sebutkan 2 sumber energi.", ["2"]),
        ("de", "Nennen Sie zwei Energiequellen.", ["zwei"]),
        ("id", "Jelaskan hukum 2 Newton.", []),
        ("es", "Resume el artículo 2.", []),
    ],
)
def test_a_count_that_the_tagger_missed_is_one_that_follows_the_verb(language, question, counts):
    item = parse_model_answer("test", f"Q: {question}\nA: {{p aaa}}, {{p bbb}}, {{p ccc}}")
    tagged = made_safe(item.tagged, Tokens(question, item.answer, [], 0, torch.empty(0), language))
    assert [question[slice(*each.span)] for each in tagged if each.role == "n"] == counts
