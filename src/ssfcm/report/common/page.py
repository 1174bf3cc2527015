"""Self-contained HTML pages. Every value is escaped, so users' text stays text."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ssfcm.config.figures import FigureStyle
from ssfcm.storage.files import write_text

_SHARED_TEMPLATES = Path(__file__).parent


def embedded(png: bytes) -> str:
    return "data:image/png;base64," + b64encode(png).decode()


def write_page(template: Path, destination: str | Path, style: FigureStyle, **values: Any) -> None:
    """Render a template, which extends `base.html` and shows PNG bytes with `<img src="{{ png | embedded }}">`."""
    environment = Environment(
        loader=FileSystemLoader([template.parent, _SHARED_TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["embedded"] = embedded
    usual = FigureStyle()
    zoom = round((usual.resolution * usual.points) / (style.resolution * style.points), 3)  # for text of the usual size
    write_text(destination, environment.get_template(template.name).render(zoom=zoom, **values))
