"""The section `figures:`."""

from typing import Annotated, Literal

from pydantic import Field

from ssfcm.config.base import DISTINCT, NOT_EMPTY, Settings


class FigureStyle(Settings):
    formats: Annotated[list[Literal["png", "pdf", "svg"]], DISTINCT, NOT_EMPTY] = ["png", "pdf"]
    dpi: int = Field(default=130, ge=30, le=1200)
    size: float = Field(default=1.0, ge=0.5, le=4, description="A factor on every figure's width and height.")
    font_size: float = Field(default=10, ge=4, le=30)
    style: str = Field(default="default", description="A Matplotlib style.")
