"""`python -m lti_tool` is the `keymark` command."""

from lti_tool.cli import main

main(prog_name="keymark")
