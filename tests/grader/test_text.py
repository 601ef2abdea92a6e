import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader import KeyPoint, suits
from grader.text.figures import Figures
from grader.text.formulae import find_formulae
from grader.text.identification import propose_language
from grader.text.normalization import normalize, normalize_answer
from grader.text.quantities import find_quantities, quantity_readings
from grader.text.spelling import Speller
from grader.text.words import reworded, sentences, split_words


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
        ("2,7 g/cm³", "2.7 g/cm^3", True),
        ("minus 40 °C", "–40 °C", True),
        ("10\u00a0000", "10,000", True),
        ("1.234,5", "1,234.5", True),
        ("0.47 k\u2126", "470 \u03a9", True),
        ("6,02 × 10²³ mol⁻¹", "6.02e23 per mole", True),
        ("1,500 km", "1500 m", True),
        ("1,500 m", "1.5 km", True),
        ("12,000 km", "12 km", False),
        ("5 MW", "5 mW", False),
        ("12.5mls", "0.0125 L", True),
        ("0.2", "1/6", False),
        ("1915", "1914", False),
        ("500 g", "500 mg", False),
        ("-5 °C", "5 °C", False),
        ("20 km", "20 km/h", False),
    ],
)
def test_quantities_are_compared_by_value(given_as, wanted, same):
    (readings,), (quantity,) = quantity_readings(normalize(given_as).text), find_quantities(normalize(wanted).text)
    assert any(reading.equals(quantity) for reading in readings) is same


@pytest.mark.parametrize(
    ("answer", "wrong"), [("about 9.5 m", False), ("1050 cm", False), ("10.6 m", True), ("it is far", False)]
)
def test_a_tolerance_is_in_the_key_points_unit(answer, wrong):
    figures = Figures([KeyPoint(text="It travels 10 m.", tolerance=0.5)], "How far?", [])
    assert figures.read(answer)[1][0].wrong_value is wrong


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("mitosys", "mitosis"),
        ("clorophyl", "chlorophyll"),
        ("meiosis", "meiosis"),
        ("ethene", "ethene"),
        ("tRNA", "tRNA"),
        ("hyperkalaemia", "hyperkalaemia"),
        ("hyponatraemia", "hyponatraemia"),
        ("hypokalemia", "hypokalaemia"),
        ("alkynes", "alkynes"),
        ("abiotic", "abiotic"),
    ],
)
def test_only_misspellings_are_mended(typed, read):
    speller = Speller(split_words("mitosis chlorophyll ethane mRNA hypokalaemia alkenes biotic"))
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
        ("laissez faire capitalism", None),
        ("Using len() function", None),
        ("equals() is the method version of ==", None),
        ("with a[i] or *(a + i), then i++", None),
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
    normal = normalize_answer(text)
    rewordings, _ = Figures([KeyPoint(text="It is 0.5 km, or 50%, at 1 °C.")], "", []).read(normal.text)
    spans = [normal.typed((word.start, word.end)) for word in reworded(split_words(normal.text), rewordings)]
    assert all(0 <= start < end <= len(text) for start, end in spans)
    assert all(0 <= formula.start < formula.end <= len(normal.text) for formula in find_formulae(normal.text))


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("1) hot 2) wet", "hot. wet"),
        ("1. Hot.\n2. Wet.", "Hot. Wet."),
        ("Because:\n(a) hot\n(b) wet", "Because: hot. wet"),
        ("Q15: low-\ndensity", "low-density"),
        ("- hot\n• wet", "hot. wet"),
        ("x - 3 = y", None),
        ("E. coli", None),
        ("46. There are 23 pairs.", None),
        ("It joins terminal 1. So does terminal 2. Both are live.", None),
    ],
)
def test_numbering_is_dropped_and_content_is_not(typed, read):
    assert normalize_answer(typed, meaningful={"46"}).text == (read or typed)


@pytest.mark.parametrize(
    ("given_as", "wanted", "states", "rivals"),
    [
        ("it is O(log(n))", "O(log n)", True, False),
        ("O(n log n)", "O(log n)", False, True),
        ("A = π·r·r", "pi r^2", True, False),
        ("2 pi r", "pi r²", False, True),
        ("F = m x a", "F = ma", True, False),
        ("y = 3 + 2x", "y = 2x + 3", False, False),
    ],
)
def test_formulae_are_compared_symbol_by_symbol(given_as, wanted, states, rivals):
    ours, (theirs,) = find_formulae(normalize(given_as).text), find_formulae(normalize(wanted).text)
    assert (any(each.states(theirs) for each in ours), any(each.rivals(theirs) for each in ours)) == (states, rivals)


@pytest.mark.parametrize(
    ("question", "answer", "foreign"),
    [
        ("¿Capital de Francia?", "París", True),
        ("Was ist Osmose?", "Diffusion von Wasser", True),
        ("水的沸点是多少", "100", True),
        ("Define laissez faire.", "Leaving the market to itself.", False),
        ("Differentiate y = cos(ax) + ln(bx)", "dy/dx = -a sin(ax) + 1/x", False),
        ("Define hypokalaemia", "Low serum potassium", False),
        ("Name Escherichia coli's phylum.", "Pseudomonadota", False),
        ("How do you say 'the dog eats' in Spanish?", "el perro come", False),
    ],
)
def test_a_questions_language(question, answer, foreign):
    assert (propose_language(question, answer) != "en") is foreign


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(["a", "B", "ii", "Q", "part", "ice", "'", ",", ".", " "]), max_size=8).map("".join))
def test_the_shortcut_for_plain_prose_changes_nothing(text):
    # A trailing space is dropped, but sends the text the long way round.
    assert (normalize(text), normalize_answer(text)) == (normalize(text + " "), normalize_answer(text + " "))
