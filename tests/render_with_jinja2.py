"""Renders the context on standard input with Python's Jinja2, from the folder that is named."""

import json
import sys

import jinja2

environment = jinja2.Environment(
    loader=jinja2.FileSystemLoader(sys.argv[1]),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
context = json.load(sys.stdin)
sys.stdout.write(environment.get_template(context["template"]).render(context))
