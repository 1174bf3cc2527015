"""The section `figures:`."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from ssfcm.config.base import DISTINCT, NOT_EMPTY, Settings, expecting


def _not_millimetres(size: object) -> object:
    if isinstance(size, int | float) and size >= 30:
        raise ValueError(f"`size` is a factor from 0.5 to 4. For a width in millimetres, write `width_mm: {size:g}`.")
    return size


Formats = Annotated[list[Literal["png", "pdf", "svg"]], DISTINCT, NOT_EMPTY]
Millimetres = Annotated[float, Field(ge=80, le=1000), expecting("a width in millimetres, from 80 to 1,000")]


class FigureStyle(Settings):
    formats: Formats = ["png", "pdf"]
    width_mm: Millimetres | None = Field(default=None, description="The width of every figure, as a journal asks.")
    size: Annotated[float, Field(ge=0.5, le=4), BeforeValidator(_not_millimetres)] = Field(
        default=1.0, description="A factor on every figure's height and, without `width_mm`, on its width."
    )
    dpi: int | None = Field(default=None, ge=30, le=1200, description="By default 130, or 300 with `width_mm`.")
    font_size: float | None = Field(default=None, ge=4, le=30, description="By default 10, or 7 with `width_mm`.")
    style: str = Field(default="default", description="A Matplotlib style.")

    @property
    def points(self) -> float:
        return self.font_size or (7 if self.width_mm else 10)

    @property
    def resolution(self) -> int:
        return self.dpi or (300 if self.width_mm else 130)
