"""HTML pages and notebook displays. Every value is escaped, so users' text stays text."""

from typing import Any

import jinja2

from fairseq_styletx.text.edits import stretches

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader(__name__, "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["stretches"] = stretches


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
