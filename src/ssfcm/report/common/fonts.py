"""The fonts of figures."""

from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

from ssfcm.persistence.files import written_whole

_USUAL = "DejaVu Sans"
_COMMON_CHARACTERS = "".join(map(chr, range(32, 127))) + "−…→"
# Matplotlib tries these for characters that its own font lacks, such as Chinese, on Linux, macOS and Windows.
_FALLBACKS = (
    *("Noto Sans CJK JP", "Noto Sans CJK SC", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei", "Droid Sans Fallback"),
    *("Noto Sans Devanagari", "Noto Sans Thai", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic", "Nirmala UI"),
)


def font_families() -> list[str]:
    """The present style's families, and then those that are installed for other scripts."""
    installed = set(font_manager.get_font_names())
    return [*matplotlib.rcParams["font.family"], *(family for family in _FALLBACKS if family in installed)]


def lighten_font(figure: Figure) -> None:
    """Put the usual font's common characters before the whole font, which looks the same.

    A PDF cuts the glyphs that it needs from its font, and from the whole one that takes longer than the drawing.
    """
    usual = font_manager.findfont(font_manager.FontProperties(family=[_USUAL], style="normal", weight="normal"))
    plain = font_manager.FontProperties()
    if font_manager.findfont(plain) != usual:
        return
    for text in figure.findobj(Text):
        own = text.get_fontproperties().copy()
        if (own.get_family(), own.get_weight(), own.get_style()) == (plain.get_family(), "normal", "normal"):
            own.set_family([_common_part(usual), *own.get_family()])
            text.set_fontproperties(own)


@cache
def _common_part(font_file: str) -> str:
    """The name of its family. The file is made once, and kept with Matplotlib's other caches."""
    name = f"{_USUAL} Common"
    path = Path(matplotlib.get_cachedir(), f"ssfcm-font-{matplotlib.__version__}.ttf")
    if not path.is_file():
        from fontTools import subset

        options = subset.Options(legacy_kern=True, notdef_outline=True)
        options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]  # the table `kern` has the same kerning
        font, cutter = subset.load_font(font_file, options), subset.Subsetter(options)
        cutter.populate(text=_COMMON_CHARACTERS)
        cutter.subset(font)
        with written_whole(path) as partial:
            font.save(partial)
    font_manager.fontManager.ttflist.append(font_manager.FontEntry(str(path), name=name, size="scalable"))
    return name
