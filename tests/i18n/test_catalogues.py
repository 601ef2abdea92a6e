"""The catalogues keep up with the code. `python -m lti_tool.i18n student` brings them up to date."""

import ast
import re
from functools import cache

import jinja2
import pytest
from bs4 import BeautifulSoup

from lti_tool import i18n
from lti_tool.i18n import catalogues, extraction

extracted = cache(extraction.extract)


def fixed_parts(text):
    """What a translation must keep: placeholders, tags, and the characters that HTML or % would misread."""
    return sorted(re.findall(r'%\(\w+\)s|<[^<>]*>|%%|[%<>"]', text))


def test_the_languages_on_offer():
    assert set(catalogues.languages("student")) >= {"de", "es", "fr", "pt"}


@pytest.mark.parametrize("language", catalogues.languages("student"))
def test_every_message_that_a_student_can_meet_is_translated(language):
    catalogue = catalogues.read("student", language)
    done = {each.id for each in catalogue if each.id and not each.fuzzy and all(catalogues.forms(each.string))}
    assert done == {each.id for each in extracted("student") if each.id}
    in_scripts = {each.id for each in extracted("student") for file, _ in each.locations if file.endswith(".js")}
    assert "Draft saved" in in_scripts
    assert in_scripts <= set(catalogues.for_scripts(language))


@pytest.mark.parametrize(
    ("domain", "language"), [(domain, each) for domain in catalogues.DOMAINS for each in catalogues.languages(domain)]
)
def test_a_translation_keeps_its_placeholders_and_tags(domain, language):
    catalogue, wrong = catalogues.read(domain, language), []
    for message in (each for each in catalogue if each.id):
        allowed = [fixed_parts(each) for each in catalogues.forms(message.id)]
        *others, last = catalogues.forms(message.string)  # Only a form for "one" may leave its number out.
        wrong += [text for text in others if text and fixed_parts(text) not in allowed]
        wrong += [last] if last and fixed_parts(last) != allowed[-1] else []
    assert wrong == []


def bare_words(path):
    """What a template shows without passing it through gettext."""
    source = re.sub(r"{% block width %}[\w ]+", "{% block width %}", path.read_text())  # It holds a class.
    tree = jinja2.Environment(extensions=["jinja2.ext.i18n"]).parse(source)
    page = BeautifulSoup(" ".join(each.data for each in tree.find_all(jinja2.nodes.TemplateData)), "html.parser")
    for each in page.select("code"):
        each.clear()
    shown = ("title", "alt", "placeholder", "aria-label", "data-confirm")
    texts = [*page.stripped_strings, *(tag.get(name, "") for tag in page.find_all() for name in shown)]
    return [text for text in texts if re.search(r"[A-Za-z]{2}", text.replace("Keymark", ""))]


@pytest.mark.parametrize("domain", catalogues.DOMAINS)
def test_templates_have_no_words_outside_gettext(domain):
    pages = [path for path in extraction.sources(domain) if path.suffix == ".html" and "demo" not in path.parts[-2:]]
    found = {f"{path.parent.name}/{path.name}": bare_words(path) for path in pages}
    assert found
    assert {name: texts for name, texts in found.items() if texts} == {}


def test_every_placeholder_in_a_template_is_given_a_value():
    """A missing one would fail only when that message is shown."""
    environment, unfilled = jinja2.Environment(extensions=["jinja2.ext.i18n"]), []
    for path in (extraction.ROOT / "templates").rglob("*.html"):
        tree = environment.parse(path.read_text())
        assert not any(each.name == "_" and each.ctx != "load" for each in tree.find_all(jinja2.nodes.Name)), path
        for call in tree.find_all(jinja2.nodes.Call):
            if getattr(call.node, "name", "") in ("_", "ngettext"):
                named = set(re.findall(r"%\((\w+)\)s", " ".join(each.value for each in call.args[:2])))
                given = {each.key for each in call.kwargs} | ({"num"} if call.node.name == "ngettext" else set())
                unfilled += [(path.name, name) for name in named - given]
    assert unfilled == []


def test_no_refusal_that_a_student_can_meet_is_outside_gettext():
    trees = [ast.parse(path.read_text()) for path in extraction.sources("student") if path.suffix == ".py"]
    calls = [node for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Call)]
    messages = [call.args[0] for call in calls if ast.unparse(call.func) == "Refused"]
    parts = [part for each in messages for part in (each.values if isinstance(each, ast.JoinedStr) else [each])]
    assert messages
    assert [part.value for part in parts if isinstance(part, ast.Constant) and part.value.strip()] == []


@pytest.mark.parametrize(
    ("sent", "locale"),
    {
        **{"es": "es", "es_mx": "es_MX", "es_mx_kids": "es_MX", "pt_br": "pt_BR", "de_du": "de", "fr_incl": "fr"},
        **{"pt-BR": "pt_BR", "fr-CA": "fr_CA", "es-419": "es_419", "en-AU-x-unimelb": "en_AU", "en_ar": "en"},
        **{"DE": "de", "zh-Hans": "en", "oc_es": "en", "": "en", "*": "en", "../es": "en", "es_\0": "es"},
    }.items(),
)
def test_what_an_lms_sends_becomes_a_locale(sent, locale):
    assert i18n.negotiate(sent) == locale


@pytest.mark.parametrize(
    ("locale", "marks", "shown"),
    [
        ("en", 1, "1 mark"),
        ("en", 1.5, "1.5 marks"),
        ("en", 0.999, "1 mark"),
        ("en", 1200, "1200 marks"),
        ("es", 0.5, "0,5 puntos"),
        ("es_MX", 0.5, "0.5 puntos"),
        ("de", 1, "1 Punkt"),
        ("de_CH", 2.25, "2.25 Punkte"),
        ("fr", 1.5, "1,5 point"),
        ("fr", 2.5, "2,5 points"),
        ("pt_BR", 1.5, "1,5 ponto"),
        ("pt_PT", 1.5, "1,5 pontos"),
    ],
)
def test_numbers_and_plurals_follow_the_locale(locale, marks, shown):
    with i18n.using(locale):
        assert i18n.ngettext("%(marks)s mark", "%(marks)s marks", marks, marks=i18n.number(marks)) == shown
