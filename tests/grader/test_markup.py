"""Maths, scripts, underlining and code in a teacher's texts, and the glossary."""

import pytest

import grader
from grader.rubric.assembly import assemble
from grader.rubric.formatting import keep_markup_whole, readable, restore_markup
from grader.rubric.tagger import Tagged
from grader.text.formulae import find_formulae
from grader.text.glossary import Glossary
from grader.text.normalization import normalize, normalize_answer
from grader.text.words import reworded, split_words

ENERGY = r"The kinetic energy is \(E_k = \frac{1}{2}mv^2\)."


@pytest.mark.parametrize(
    ("written", "typed"),
    [
        (r"\(v = u + at\)", "v = u + at"),
        (r"\(\frac{1}{2}mv^2\)", "(1/2)mv^2"),
        (r"$$x=\frac{-b\pm\sqrt{b^2-4ac}}{2a}$$", "x = (-b ± sqrt(b^2 - 4ac))/(2a)"),
        (r"\(\int_0^T v\,dt\)", "integral from 0 to T of v dt"),
        (r"\[\dfrac{dy}{dx}\]", "dy/dx"),
        (r"\(9.8\,\mathrm{m/s^2}\)", "9.8 m/s²"),
        (r"\(6.02\times10^{23}\)", "6.02 × 10^23"),
        (r"\(-40^\circ\text{C}\) or \(20\%\)", "-40°C or 20%"),
        (r"\(O(n \log n)\)", "O(n log n)"),
        (r"\(\sin(\theta) \le \left(\frac{a}{b}\right)^{-1}\)", "sin(θ) ≤ (a/b)^-1"),
        (r"\(\mathrm{H_2SO_4}\), \(\ce{CO2}\), \(\vec{F}\)", "H2SO4, CO2, F"),
        (r"\(V_{max}\) and \(v_0\)", "V_max and v_0"),
        ("H<sub>2</sub>O, Ca<sup>2+</sup>, e<sup>i x</sup>, 1<sup>st</sup>", "H₂O, Ca²⁺, e^(i x), 1st"),
        ("It is <u>less \\(\\rho\\)</u> here", "It is less ρ here"),
        ("Call `len(x)`:\n```python\nn = len(x)\n```", "Call len(x): n = len(x)"),
        ("it`s 2*3*4, $5 or $6, don`t", "it`s 2*3*4, $5 or $6, don`t"),
        (r"\(\def\a{b} x\)", r"\def\a{b} x"),
    ],
)
def test_markup_is_read_as_a_student_would_type_it(written, typed):
    assert normalize(written).text == normalize_answer(typed).text


def test_a_students_tex_is_read_and_their_tags_and_names_stay():
    assert normalize_answer(r"\(\frac{a}{b}\) <u>x</u> my_list").text == "a/b <u>x</u> my_list"


@pytest.mark.parametrize(
    ("written", "typed", "same"),
    [
        (r"\(\frac{1}{2}mv^2\)", "0.5*m*v^2", True),
        (r"\(\frac{1}{2}mv^2\)", "½mv²", True),
        (r"\(\frac{1}{2}mv^2\)", "2mv^2", False),
        (r"\(O(n \log n)\)", "O(nlogn)", True),
        (r"\(c = f\lambda\)", "c = f * lambda", True),
        (r"\(T = 2\pi\sqrt{\frac{l}{g}}\)", "T=2*pi*sqrt(l/g)", True),
        (r"\(T = 2\pi\sqrt{\frac{l}{g}}\)", "T=2*pi*sqrt(g/l)", False),
    ],
)
def test_a_typed_formula_is_compared_with_the_typeset_one(written, typed, same):
    [wanted], [given] = find_formulae(normalize(written).text), find_formulae(normalize_answer(typed).text)
    assert given.states(wanted) == same


def test_the_grader_gets_a_question_without_its_markup():
    question = "**Why** does [ice](https://example.org/a_b) float on H<sub>2</sub>O at \\(0^\\circ\\)?\n\n"
    picture = "![An iceberg](picture:0123456789abcdef0123)\n\n1. Use `rho`, 2*3*4 and _____."
    assert grader.plain_question(question + picture).split() == (
        "Why does ice float on H2O at 0°? An iceberg. 1. Use rho, 2*3*4 and _____.".split()  # noqa: SIM905
    )


def test_a_stretch_keeps_its_markup_whole():
    text = r"It is <u>much less</u> than \(a + b\)"
    assert grader.cut(text, (text.index("less"), text.index("+"))) == r"<u>less</u> than \(a + b\)"
    assert [text[slice(*span)] for span in grader.find_terms(["a + b", "less than"], text)] == [
        "less</u> than",
        r"\(a + b\)",
    ]


def test_no_part_of_a_model_answer_ends_within_a_formula():
    source = r"<u>The slope</u> is \(\frac{a}{b}\); do not accept \(b\). Max 1 mark, owtte. It is steep."
    answer = readable(source)

    def tagged(role, words):
        return Tagged(role, (start := answer.text.index(words), start + len(words)), False)

    stretches = [tagged("l", "The slope"), tagged("p+", "is a"), tagged("w", "b"), Tagged("r", (32, 33), False)]
    read = assemble("", answer.text, list(keep_markup_whole(stretches, answer)), 0, False)
    rubric = restore_markup(read, answer, source)
    [point] = rubric.key_points
    assert (point.text, point.wordings, point.rejected) == (r"<u>The slope</u> is \(\frac{a}{b}\)", [], [r"\(b\)"])
    assert [source[part.start : part.end] for part in rubric.parts] == [r"is \(\frac{a}{b}\)", r"\(b\)", "It is steep"]


def test_typeset_and_typed_model_answers_mark_alike(trained_grader):
    answers = ["the kinetic energy is Ek = (1/2)mv^2", "KE is E_k=0.5*m*v^2", "it is Ek = mv", "it is heavy", ENERGY]
    question = {"question": "Give the **kinetic energy** of a mass \\(m\\).", "references": [ENERGY]}
    plain = {
        "question": "Give the kinetic energy of a mass m.",
        "references": ["The kinetic energy is Ek = (1/2)mv^2."],
    }
    results = trained_grader.grade(question, answers)
    assert [each.score for each in results] == [each.score for each in trained_grader.grade(plain, answers)]
    assert [each.score == 1 for each in results] == [True, True, False, False, True]
    [point] = results[3].key_points
    assert (ENERGY[22:-1] in point.text, point.missing_terms) == (True, ["ek = (1/2)mv^2"])


ENTRIES = [
    ["ATP", "adenosine triphosphate"],
    ["red blood cell", "erythrocyte", "RBC"],
    ["WHO", "World Health Organization"],
    ["organ", "viscus"],
    ["Cl-", "chloride"],
    ["LH", "luteinising hormone"],
]


@pytest.mark.parametrize(
    ("question", "point", "answer", "read"),
    [
        ("", "It makes ATP", "makes Adenosine-triphosphate", "makes ATP"),
        ("", "Erythrocytes carry it", "RBCs and red blood cells", "Erythrocytes and Erythrocytes"),
        ("", "Erythrocytes carry it", "it is red. Blood cells", "it is red Blood cells"),
        ("", "The World Health Organisation", "who but the WHO", "who but the World Health Organisation"),
        ("", "A viscus", "an organism", "an organism"),
        ("", "Chloride enters", "Cl- not Cl", "Chloride not Cl"),
        ("What does ATP stand for?", "Adenosine triphosphate", "ATP", "ATP"),
        ("What do RBCs do?", "RBCs carry it", "erythrocytes do", "RBCs do"),
        (
            "What does ATP stand for?",
            "ATP is adenosine triphosphate",
            "adenosine triphosphate",
            "adenosine triphosphate",
        ),
        ("", "Luteinising hormone", "lh", "Luteinising hormone"),
    ],
)
def test_a_glossarys_term_is_read_as_the_key_points(question, point, answer, read):
    glossary, words = Glossary(ENTRIES), split_words(answer)
    rewordings = glossary.rewordings(answer, words, glossary.translations(question, [point]))
    assert " ".join(word.text for word in reworded(words, rewordings)) == read


def test_a_glossary_earns_marks_and_is_part_of_the_version(trained_grader):
    bare = grader.Question(question="Which enzyme cuts it?", key_points=["Flurbinase cuts it."])
    taught = bare.model_copy(update={"glossary": [["flurbinase", "ZQX", "wobble factor"]]})
    answers = ["zqx cuts it", "the wobble factor cuts it", "amylase cuts it"]
    assert [each.score == 1 for each in trained_grader.grade(taught, answers)] == [True, True, False]
    assert trained_grader.grade(bare, answers)[1].score < 1
    assert bare.model_copy(update={"explanation": "See the notes."}).version == bare.version != taught.version
    assert grader.entries_for(bare, [*ENTRIES, *taught.glossary]) == taught.glossary


def test_key_points_may_each_use_another_term_of_one_entry(trained_grader):
    def question(second):
        points = ["The liver makes flurbinase.", f"Heat destroys {second}."]
        return {"question": "Describe it.", "key_points": points, "glossary": [["flurbinase", "ZQX", "wobble factor"]]}

    answers = ["the liver makes ZQX and heat destroys ZQX", "the liver makes it"]
    mixed, uniform = (trained_grader.grade(question(term), answers) for term in ("wobble factor", "flurbinase"))
    assert [(each.score, each.confidence) for each in mixed] == [(each.score, each.confidence) for each in uniform]
    assert "wobble factor" in " ".join(mixed[1].key_points[1].missing_terms)
