import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader import KeyPoint, suits
from grader.text.figures import Figures
from grader.text.quantities import find_quantities
from grader.text.spelling import Speller
from grader.text.words import sentences, split_words


@pytest.mark.parametrize(
    ("given_as", "wanted", "same"),
    [
        ("0.5 km", "500 metres", True),
        ("373 K", "100 °C", True),
        ("212 degrees F", "100 degrees Celsius", True),
        ("a half", "50%", True),
        ("1/4", "25 per cent", True),
        ("300,000 km per second", "3 x 10^8 m/s", True),
        ("9.81 m/s²", "9.8 metres per second squared", True),
        ("half an hour", "30 mins", True),
        ("two and a half hours", "150 minutes", True),
        ("twenty-three", "23", True),
        ("1.5 million", "1,500,000", True),
        ("20", "20 m/s", True),
        ("6 out of 36", "1/6", True),
        ("0.17", "a sixth", True),
        ("0.2", "1/6", False),
        ("1915", "1914", False),
        ("500 g", "500 mg", False),
        ("-5 °C", "5 °C", False),
        ("20 km", "20 km/h", False),
    ],
)
def test_quantities_are_compared_by_value(given_as, wanted, same):
    assert find_quantities(given_as)[0].equals(find_quantities(wanted)[0]) is same


@pytest.mark.parametrize(
    ("answer", "wrong"), [("about 9.5 m", False), ("1050 cm", False), ("10.6 m", True), ("it is far", False)]
)
def test_a_tolerance_is_in_the_key_points_unit(answer, wrong):
    figures = Figures([KeyPoint(text="It travels 10 m.", tolerance=0.5)], "How far?", [])
    assert (figures.read(answer, split_words(answer))[1] != [None]) is wrong


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("mitosys", "mitosis"),
        ("clorophyl", "chlorophyll"),
        ("meiosis", "meiosis"),
        ("ethene", "ethene"),
        ("tRNA", "tRNA"),
    ],
)
def test_only_misspellings_are_mended(typed, read):
    speller = Speller(split_words("mitosis chlorophyll ethane mRNA"))
    assert speller.mend(split_words(typed))[0].text == read


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("El hielo es menos denso que el agua.", "language"),
        ("Eis ist leichter als Wasser.", "language"),
        ("冰的密度比水小", "language"),
        ("def area(r):\n    return 3.14 * r ** 2", "code"),
        ("for (i = 0; i < n; i++) { total += x[i]; }", "code"),
        ("x = (-b + √(b^2 - 4ac)) / 2a", "formula"),
        ("v = d/t = 100 / 5 = 20 m/s", None),
        ("Speed is distance / time, so 100 / 5 = 20 m/s.", None),
        ("Call list.sort() to order the items in place; it returns nothing.", None),
        ("the mitocondria maks enrgy for the sell", None),
        ("Escherichia coli", None),
        ("habeas corpus", None),
        ("price ↑ → demand ↓", None),
    ],
)
def test_text_that_cannot_be_judged_is_recognised(text, reason):
    assert suits(text) == reason


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text() | st.text("0123456789.,/^-xe% kmsC°²half\n"))
def test_any_text_is_read_with_true_offsets(text):
    words = split_words(text)
    assert [text[word.start : word.end] for word in words] == [word.text for word in words]
    assert [place for sentence in sentences(words, 5) for place in sentence] == list(range(len(words)))
    read, _ = Figures([KeyPoint(text="It is 0.5 km, or 50%, at 1 °C.")], "", []).read(text, words)
    assert all(0 <= word.start < word.end <= len(text) for word in read)
