from typing import Any

import jinja2

_environment = jinja2.Environment(
    loader=jinja2.PackageLoader("kmlab.pages"), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def render(template: str, **values: Any) -> str:
    return _environment.get_template(template).render(values)
