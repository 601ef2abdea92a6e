import click

from lti_tool.i18n import catalogues, extraction


@click.command()
@click.argument("domain", type=click.Choice(catalogues.DOMAINS))
@click.argument("new_languages", nargs=-1)
def update(domain: catalogues.Domain, new_languages: tuple[str, ...]) -> None:
    """Bring the catalogues for students' or staff's pages up to date, and start one for each new language."""
    template = extraction.extract(domain)
    for language in sorted({*catalogues.languages(domain), *new_languages}):
        catalogue = extraction.update(domain, language, template)
        left = sum(message.fuzzy or not all(catalogues.forms(message.string)) for message in catalogue if message.id)
        click.echo(f"{catalogues.path(domain, language)}: {left} of {len(catalogue)} messages to translate")


if __name__ == "__main__":
    update()
