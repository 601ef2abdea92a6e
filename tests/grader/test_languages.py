"""Marking in languages other than English, with the shipped multilingual model."""

from pathlib import Path

import pytest

from grader import Grader, InputError, language_of, suits
from grader.datasets import read_split
from grader.models.folder import MULTILINGUAL, load_model

ICE = {
    "es": (
        "¿Por qué flota el hielo?",
        "El hielo es menos denso que el agua. Sus moléculas forman una red abierta.",
        "porque las moleculas forman una red abierta y es menos denso que el agua",
        "Porque es menos denso que el agua.",
        "Ayer fui al cine con mis amigos.",
    ),
    "ar": (
        "لماذا يطفو الجليد على الماء؟",
        "كثافة الجليد أقل من كثافة الماء. جزيئاته تشكل شبكة بلورية مفتوحة.",
        "لان جزيئاته تشكل شبكه بلوريه مفتوحه وكثافته اقل من الماء",
        "لأنَّ كثافته أقل من كثافة الماء",
        "ذهبت إلى السوق مع أصدقائي أمس",
    ),
    "tr": (
        "Buz neden suda yüzer?",
        "Buzun yoğunluğu sudan daha azdır. Molekülleri açık bir kafes yapısı oluşturur.",
        "moleküller açık kafes yapısı oluşturduğu için yoğunluğu sudan daha az",
        "Çünkü yoğunluğu sudan daha azdır.",
        "Dün arkadaşlarımla sinemaya gittim.",
    ),
}


def asked(language):
    return {"question": ICE[language][0], "references": [ICE[language][1]]}


@pytest.mark.parametrize("language", ICE)
def test_a_bare_model_answer_is_read_and_marked_with_feedback(trained_grader, language):
    _, reference, *answers = ICE[language]
    full, half, nothing = trained_grader.grade(asked(language), answers)
    assert (full.score, nothing.score) == (1, 0)
    assert 0.5 <= half.score < 1
    made, lacking = half.key_points
    assert made.status == "covered"
    assert all(answers[1][start:end].strip() for start, end in made.evidence) and made.evidence
    assert lacking.missing_terms and all(term in reference.lower() for term in lacking.missing_terms)
    assert full.model_version == load_model(MULTILINGUAL).version != trained_grader.version


def test_an_answer_in_another_language_than_its_questions_waits_for_a_person(trained_grader):
    answers = ["Because ice is less dense than water.", ICE["ar"][3], "densidad", "no sé"]
    results = trained_grader.grade(asked("es"), answers)
    assert [result.review_reason == "language" for result in results] == [True, True, False, False]
    assert [result.score is None for result in results] == [True, True, False, False]


@pytest.mark.parametrize(
    ("question", "reference", "points", "needed"),
    [
        (
            "Nennen Sie die Regeln.",
            "Man muss sich ausweisen (1 P) und den Zeitpunkt notieren (2 P). Das steht in Kapitel 3.",
            [("ausweisen", 1), ("Zeitpunkt", 2)],
            [],
        ),
        (
            "اذكر ثلاثة من مصادر الطاقة المتجددة",
            "الطاقة الشمسية، طاقة الرياح، الطاقة المائية، الكتلة الحيوية",
            [("الشمسية", 1), ("الرياح", 1), ("المائية", 1), ("الحيوية", 1)],
            [3],
        ),
        ("Nombra dos gases nobles.", "Helio, neón, argón", [("Helio", 1), ("neón", 1), ("argón", 1)], [2]),
        (
            "علل: صعوبة اكتشاف الجريمة الإلكترونية",
            "لأنها لا تترك أثراً مادياً ملموساً ويمكن للجاني محو الأدلة في وقت قصير",
            [("تترك", 1), ("الأدلة", 1)],
            [],
        ),
        ("¿Cuál es el caso base de la ordenación por mezcla?", "Cuando el tamaño de la lista es 1.", [("es 1", 1)], []),
        (
            "Apa kepanjangan dari RAM dan USB?",
            "RAM (Random Access Memory), USB (Universal Serial Bus)",
            [("Random Access", 1), ("Serial Bus", 1)],
            [],
        ),
        (
            "Sebutkan 2 manfaat hutan bagi manusia.",
            "- Menghasilkan oksigen - Mencegah banjir - Menyimpan air tanah - Menghasilkan kayu",
            [("oksigen", 1), ("banjir", 1), ("air", 1), ("kayu", 1)],
            [2],
        ),
        ("为什么冰会浮在水上？", "氢键使水分子形成疏松的晶格，所以冰的密度比水小。", [("晶格", 1), ("密度", 1)], []),
    ],
)
def test_marks_choices_and_clauses_are_read(trained_grader, question, reference, points, needed):
    (rubric,) = trained_grader.read({"question": question, "references": [reference]}).derived
    assert len(rubric.key_points) == len(points)
    for point, (word, weight) in zip(rubric.key_points, points, strict=True):
        assert (word in point.text, point.weight) == (True, weight)
    assert [group.needed for group in rubric.groups] == needed


def test_the_second_model_is_loaded_only_for_a_question_that_it_can_mark(trained_grader, ice):
    def absent():
        raise InputError("not in the cache")

    english_only = Grader(trained_grader._engine, trained_grader._reader, absent)
    assert english_only.grade(ice, ["Ice is less dense than water."])[0].score == 0.5
    (welsh,) = english_only.grade(ice | {"language": "cy"}, ["Mae'n llai dwys na dŵr."])
    assert (welsh.score, welsh.review_reason) == (None, "language")
    with pytest.raises(InputError):
        english_only.grade(ice | {"language": "es"}, ["Es menos denso."])


@pytest.mark.parametrize("language", ["de", "es"])
def test_a_translated_suites_answers_are_taken_for_its_language(language):
    data = read_split(Path(__file__).parents[1] / f"data/behaviour-{language}", "answers")
    assert {language_of(each.model_copy(update={"language": None})) for each in data.questions.values()} == {language}
    assert sum(suits(answer.text, language) is None for answer in data.answers) >= 0.98 * len(data.answers)
