"""Words, numbers and identification in languages other than English. Nothing here needs a model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from grader import KeyPoint, Question, suits
from grader.languages import LANGUAGES
from grader.text.cognates import WordFamilies
from grader.text.figures import Figures
from grader.text.formulae import find_formulae
from grader.text.identification import language_of
from grader.text.normalization import normalize, normalize_answer
from grader.text.quantities import find_quantities, quantity_readings
from grader.text.spelling import Speller
from grader.text.terms import case_differs, look_alike
from grader.text.words import reworded, sentences, split_words


def words_of(text, language):
    return split_words(normalize(text).text, language)


@pytest.mark.parametrize(
    ("tag", "code"), [("pt-BR", "pt"), ("DE_ch", "de"), ("Spanish", "es"), ("nb", "no"), ("", None)]
)
def test_a_language_is_kept_as_its_code(tag, code):
    assert Question(references=["x"], language=tag).language == code


def test_an_unknown_language_is_refused():
    with pytest.raises(ValidationError, match="is not a language"):
        Question(references=["x"], language="elvish")


def test_only_a_stated_language_is_part_of_the_version():
    bare = {"question": "Why does ice float?", "references": ["It is less dense than water."]}
    assert Question(**bare).version == Question(**bare, language=None).version == "5ff83f1ecc46"
    assert Question(**bare, language="de").version != Question(**bare).version


@pytest.mark.parametrize(
    ("question", "answer", "language"),
    [
        ("¿Capital de Francia?", "París", "es"),
        ("Define la inflación.", "Subida general de los precios.", "es"),
        ("O que é osmose?", "A passagem de água por uma membrana.", "pt"),
        ("Definisci osmosi", "Passaggio di acqua attraverso una membrana", "it"),
        ("Was ist Osmose?", "Diffusion von Wasser", "de"),
        ("Qu'est-ce que l'osmose ?", "Le passage de l'eau à travers une membrane.", "fr"),
        ("Osmoz nedir?", "Suyun zardan geçmesidir.", "tr"),
        ("Apa kepanjangan dari CPU?", "Central Processing Unit", "id"),
        ("Что такое осмос?", "Движение воды через мембрану.", "ru"),
        ("عرف الجدار الناري Firewall", "برنامج يحمي الشبكة من الاختراق", "ar"),
        ("اسمز چیست؟", "حرکت آب از میان یک غشا است.", "fa"),
        ("מהי אוסמוזה?", "מעבר מים דרך קרום.", "he"),
        ("परासरण क्या है?", "झिल्ली से पानी का गुजरना।", "hi"),
        ("水的沸点是多少", "100", "zh"),
        ("Q3", "El agua pasa a través de una membrana semipermeable.", "es"),
        ("Pam mae iâ yn arnofio ar ddŵr?", "Oherwydd ei fod yn llai dwys na dŵr.", "cy"),
        ("Translate: good morning, friends", "buenos días, queridos amigos míos", "en"),
    ],
)
def test_a_questions_language_is_proposed_from_its_text(question, answer, language):
    assert language_of(Question(question=question, references=[answer])) == language


@pytest.mark.parametrize(
    ("language", "text", "foreign"),
    [
        ("es", "Because ice is less dense than water.", True),
        ("es", "it is less dense", True),
        ("es", "O gelo é menos denso do que a água.", True),
        ("es", "الجليد أقل كثافة", True),
        ("de", "El hielo es menos denso que el agua.", True),
        ("ar", "Because ice is less dense than water.", True),
        ("ar", "הקרח פחות צפוף ממים", True),
        ("es", "xq pesa menos q el agua", False),
        ("es", "densidad", False),
        ("es", "Escherichia coli", False),
        ("pt", "nao sei", False),
        ("pt", "mitocondria e ribossomo", False),
        ("it", "usa un firewall e un software antivirus", False),
        ("id", "mouse, keyboard, monitor dan printer", False),
        ("ar", "Firewall", False),
        ("ar", "استخدام firewall و anti virus", False),
        ("ar", "مش عارف الاجابه ايه", False),
        ("tr", "yogunlugu daha az oldugu icin", False),
        ("cy", "Oherwydd ei fod yn llai dwys", True),
    ],
)
def test_only_text_plainly_in_another_language_is_set_aside(language, text, foreign):
    assert (suits(text, language) == "language") is foreign


@pytest.mark.parametrize(
    ("language", "wanted", "typed", "same"),
    [
        ("es", "moléculas", "molecula", True),
        ("es", "fotosíntesis", "fotosintesys", True),
        ("es", "soluble", "insoluble", False),
        ("es", "mitosis", "meiosis", False),
        ("es", "etanol", "metanol", False),
        ("pt", "respiração", "respiracao", True),
        ("de", "Informationsschreiben", "Schreiben", True),
        ("de", "abhängig", "unabhängig", False),
        ("fr", "eau", "l'eau", True),
        ("tr", "yoğunluk", "YOĞUNLUĞU", True),
        ("tr", "İstanbul", "istanbul'da", True),
        ("ru", "плотность", "плотностью", True),
        ("ar", "حاسوب", "وبالحاسوب", True),
        ("ar", "معلومات", "المَعْلُومـــات", True),
        ("ar", "الجريمة", "جريمه", True),
        ("ar", "إختراق", "للاختراق", True),
        ("ar", "الشبكة", "الشركة", False),
        ("fa", "کتاب", "كتاب\u200cها", True),
        ("he", "צמחים", "וְהַצמחים", True),
        ("hi", "पानी", "पानी", True),
    ],
)
def test_forms_of_one_word_match_and_other_words_do_not(language, wanted, typed, same):
    vocabulary = words_of(wanted, language)
    read = WordFamilies(vocabulary, language).link(Speller(vocabulary, language).mend(words_of(typed, language)))
    assert len(vocabulary) == 1
    assert (vocabulary[0].stem in {word.stem for word in read}) is same


def test_negations_and_numbers_are_content_and_articles_are_not():
    words = split_words("El hielo no es más denso que los dos líquidos", "es")
    assert [word.text for word in words if word.is_content] == ["hielo", "no", "más", "denso", "dos", "líquidos"]


@pytest.mark.parametrize(
    ("language", "given_as", "wanted", "same"),
    [
        ("es", "tres amperios", "3 A", True),
        ("es", "1.500 metros", "1,5 km", True),
        ("es", "2 millones", "2.000.000", True),
        ("es", "12.000 km", "12 km", False),
        ("es", "5 al día", "5 litros", True),
        ("de", "dreiundzwanzig", "23", True),
        ("de", "2 Stunden", "120 Minuten", True),
        ("de", "5 das", "5 s", True),
        ("de", "500 Gramm", "500 mg", False),
        ("fr", "quatre-vingt-dix", "90", True),
        ("ru", "пять километров", "5000 м", True),
        ("ar", "٣٫٥ كيلومتر", "3500 متر", True),
        ("ar", "ثلاثة", "٣", True),
        ("fa", "۲۵٪", "25%", True),
        ("he", "ב-100", "100", True),
    ],
)
def test_quantities_are_read_as_the_language_writes_them(language, given_as, wanted, same):
    (readings,) = quantity_readings(normalize(given_as).text, language)
    (quantity,) = find_quantities(normalize(wanted).text, language)
    assert any(reading.equals(quantity) for reading in readings) is same


def test_rules_about_english_words_do_not_fire():
    assert find_quantities("ten dom jest duży", "pl") == []
    assert find_formulae("هو / هي", "ar") == []
    assert not case_differs("su", "Su", "tr")
    assert not look_alike("التشفير", "التشغيل", "ar")
    assert look_alike("hipertónica", "hipotónica", "es")


def test_sentences_end_at_a_scripts_own_punctuation():
    assert len(sentences(words_of("لماذا يطفو؟ لأنه أخف؛ هذا كل شيء", "ar"), 20)) == 3
    assert len(sentences(words_of("冰很轻。水很重。", "zh"), 20)) == 2


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_language_has_words_and_numbers(language):
    (quantity,) = find_quantities("12 km", language)
    assert (quantity.number, quantity.unit) == (12, "kilometer")
    assert [word.is_content for word in split_words("Escherichia coli", language)] == [True, True]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text() | st.text("٠١٢09.,٫/^-e% kmالوـּَה水。\n"), st.sampled_from(["ar", "de", "zh"]))
def test_any_text_is_read_with_true_offsets(text, language):
    normal = normalize_answer(text)
    rewordings, _ = Figures([KeyPoint(text="0,5 km, 12 %")], "", [], language).read(normal.text)
    words = reworded(split_words(normal.text, language), rewordings)
    assert all(0 <= start < end <= len(text) for start, end in (normal.typed((w.start, w.end)) for w in words))
    assert all(word.stem is not None for word in words)
    suits(text, language)
