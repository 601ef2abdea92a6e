"""`keymark demo`."""

import os

import click


@click.command()
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
def demo(port: int) -> None:
    """Try Keymark in a small built-in LMS, on this computer only."""
    from lti_tool.cli import read_settings, start_logging
    from lti_tool.demo.installation import Demo

    start_logging()
    # The tool and the LMS call each other, and a campus proxy could not pass those calls back.
    os.environ["no_proxy"] = "localhost," + os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    running = Demo(read_settings(), port)
    running.server.start()
    click.echo(f"\nThe Keymark demo is at {click.style(running.url, bold=True)}\n")
    click.echo(f"  Admin password: {running.password}")
    click.echo(f"  Its data is in {running.folder}; delete that folder to start afresh.")
    click.echo("  Press Ctrl+C to stop.\n")
    running.server.wait()
