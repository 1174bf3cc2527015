"""Self-contained HTML pages. Every value is escaped, so users' text stays text."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from ssfcm.config.figures import FigureStyle
from ssfcm.persistence.files import write_text

_SHARED_TEMPLATES = Path(__file__).parent


def embedded(png: bytes) -> str:
    return "data:image/png;base64," + b64encode(png).decode()


def write_page(template: Path, destination: str | Path, style: FigureStyle, **values: Any) -> None:
    """Render a template that extends `base.html`. It takes a `title`, and `images`: the PNG bytes of each figure."""
    environment = Environment(
        loader=FileSystemLoader([template.parent, _SHARED_TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )

    def inches(png: bytes) -> float:
        """The width at which its text is 10 points high. A PNG's header holds its width in pixels."""
        return round(int.from_bytes(png[16:20]) / style.resolution * 10 / style.points, 2)

    environment.filters |= {"embedded": embedded, "inches": inches, "thousands": "{:,}".format}
    write_text(destination, environment.get_template(template.name).render(contents=[], **values))
