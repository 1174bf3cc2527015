"""The fonts of figures."""

from functools import cache
from pathlib import Path

import matplotlib
from matplotlib import font_manager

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
    families = [*matplotlib.rcParams["font.family"], *(family for family in _FALLBACKS if family in installed)]
    is_usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties())).family_name == _USUAL
    return [_common_part(), *families] if is_usual else families


@cache
def _common_part() -> str:
    """The family name of the usual font's common characters. The whole font follows it, for any others.

    Each PDF cuts the glyphs that it needs from its font, and from the whole one that takes longer than the drawing.
    """
    name = f"{_USUAL} Common"
    path = Path(matplotlib.get_cachedir(), f"ssfcm-font-{matplotlib.__version__}.ttf")
    if not path.is_file():
        from fontTools import subset

        options = subset.Options(layout_features=["kern"], legacy_kern=True, name_IDs=["*"], notdef_outline=True)
        options.drop_tables += ["FFTM", "GSUB", "MATH"]
        font, cutter = subset.load_font(font_manager.findfont(_USUAL), options), subset.Subsetter(options)
        cutter.populate(text=_COMMON_CHARACTERS)
        cutter.subset(font)
        with written_whole(path) as partial:
            font.save(partial)
    font_manager.fontManager.ttflist.append(font_manager.FontEntry(str(path), name=name, size="scalable"))
    return name
