"""The conventions of the programs that write tables: which columns and rows of theirs are no measurements."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Literal

import numpy as np

from ssfcm.io.cells import TEXT, matches, rough_value
from ssfcm.io.frame import Frame
from ssfcm.io.grid import ABSENT
from ssfcm.io.names import NameIndex, plain
from ssfcm.io.non_measurements import named_sums
from ssfcm.utils.errors import InputError, listing


@dataclass(frozen=True)
class Program:
    """Columns are given as patterns, in lower case and separated by bars. Any punctuation stands for any other."""

    name: str = ""
    marks: str = ""  # columns that, all together, show that this program wrote the table
    ids: str = ""  # the first that is present names the rows
    annotations: str = ""
    samples: str = ""  # the first pattern that matches picks the measurements, less any that are sums of the others
    flags: str = ""  # a + in one of these marks a row to drop
    other_rows: str = ""  # a regular expression for the ids of such rows; without `marks`, these show the program
    values: Literal["counts", "intensities", ""] = ""  # an intensity of 0 was not detected
    in_plexes: bool = False  # whether samples were measured together, as with TMT
    codes_categories: bool = False  # whether it writes a category as a number
    cofactor: float | None = None  # of the arcsinh that its values need
    refusal: str = ""  # why a table of this kind cannot be clustered, and which to take


_MAXQUANT = Program(
    "MaxQuant",
    marks="protein ids|peptide*",
    ids="protein ids",
    samples="lfq intensity *|reporter intensity corrected *|intensity *",
    flags="reverse|potential contaminant|contaminant|only identified by site",
    other_rows="(REV|CON)__",
    values="intensities",
)
_MAXQUANT_TABLES = (_MAXQUANT, replace(_MAXQUANT, marks="sequence|leading razor protein", ids="sequence"))
_DIA_NN = Program(
    "DIA-NN",
    marks="protein.group|protein.names",
    ids="precursor.id|protein.group|genes",
    annotations="protein.*|genes|first.protein.description|n.*sequences|proteotypic|precursor.*|*.sequence",
    values="intensities",
)
PROGRAMS = (
    Program(
        "featureCounts",
        marks="geneid|chr|start|end|strand|length",
        ids="geneid",
        annotations="chr|start|end|strand|length",
        values="counts",
    ),
    Program(
        "HTSeq", other_rows="__(no_feature|ambiguous|too_low_aQual|not_aligned|alignment_not_unique)$", values="counts"
    ),
    Program("STAR", other_rows="N_(unmapped|multimapping|noFeature|ambiguous)$", values="counts"),
    Program(
        "DESeq2",
        marks="basemean|log2foldchange",
        annotations="basemean|log2foldchange|lfcse|stat|pvalue|padj|svalue",
    ),
    Program("edgeR", marks="logfc*|logcpm", annotations="logfc|logcpm|lr|f|pvalue|fdr|fwer"),
    *(
        Program("limma", marks=f"{mark}|aveexpr", annotations="logfc|aveexpr|t|f|p.value|adj.p.val|b|ci.l|ci.r")
        for mark in ("logfc", "f")
    ),
    *(
        replace(table, marks=f"{table.marks}|reporter intensity corrected *", in_plexes=True)
        for table in _MAXQUANT_TABLES
    ),
    *_MAXQUANT_TABLES,
    Program(
        "DIA-NN",
        marks="run|precursor.id|precursor.quantity",
        refusal="has a line for each precursor in each run. Give the matrix beside it, such as report.pg_matrix.tsv",
    ),
    _DIA_NN,
    replace(_DIA_NN, marks="genes|n.sequences|n.proteotypic.sequences"),
    Program(
        "FragPipe",
        marks="protein|protein id|entry name|* intensity",
        ids="modified sequence|peptide sequence|protein id",
        annotations="* unique intensity|* total intensity",
        samples="* maxlfq intensity|* intensity",
        other_rows="(rev|contam)_",
        values="intensities",
    ),
    Program(
        "REDCap",
        marks="record_id|*_complete",
        ids="record_id",
        codes_categories=True,
        annotations="*_complete|redcap_*",
    ),
)


def columns_matching(frame: Frame, patterns: str) -> list[list[int]]:
    """For each pattern that matches any heading, the columns that it matches."""
    if not patterns:
        return []
    found = (_matching(frame.plain_headings, pattern) for pattern in map(plain, patterns.split("|")))
    return [columns for columns in found if columns]


def _matching(headings: list[str], pattern: str) -> list[int]:
    if "*" in pattern:
        return [k for k, heading in enumerate(headings) if fnmatchcase(heading, pattern)]
    squeezed = pattern.replace(" ", "")
    return [k for k, heading in enumerate(headings) if heading.replace(" ", "") == squeezed]


def id_index(ids: Sequence[str]) -> NameIndex:
    """Also finds a sample without what a program puts beside its name: `s1` for `LFQ intensity s1`."""
    patterns = [pattern.replace(" ", "[ ._-]+") for program in PROGRAMS for pattern in program.samples.split("|")]
    affixes = [f"^{each[:-1]}" if each.endswith("*") else f"{each[1:]}$" for each in patterns if each]
    affix = re.compile("|".join([*affixes, r"\.fcs$"]), re.IGNORECASE)
    # pandas writes the id 1001 as 1001.0 in a column with a gap.
    aliases = (f"{name}.0" if name.isdecimal() else affix.sub("", name).removesuffix(".0") for name in ids)
    return NameIndex(ids, aliases)


def sample_columns(frame: Frame, program: Program) -> list[int]:
    """The program's measurements, without its sums over labels, plexes or experiments."""
    columns = next(iter(columns_matching(frame, program.samples)), [])
    values = np.array([[rough_value(cell) for cell in frame.grid.text(frame.places[:100, k])] for k in columns]).T
    sums = [columns[k] for k in named_sums([frame.headings[column] for column in columns], values)]
    if sums:
        frame.grid.notes.append(f"Left out, as sums of other columns: {listing(frame.names[k] for k in sums)}.")
    return [column for column in columns if column not in sums]


def _first_worded_column(frame: Frame) -> int:
    """The one that names the summary rows. Row numbers may stand before it."""
    return int((frame.kinds == TEXT).any(axis=0).argmax())


def recognised(frame: Frame) -> Program:
    """The program that wrote the table, or one without a name or conventions."""
    names = frame.grid.texts.take(np.maximum(frame.places[:, _first_worded_column(frame)], ABSENT))
    for program in PROGRAMS:
        if program.marks:
            if all(columns_matching(frame, mark) for mark in program.marks.split("|")):
                return program
        elif matches(names, f"^{program.other_rows}").any():
            return program
    return Program()


def check_one_column_a_sample(frame: Frame, program: Program) -> None:
    """STAR counts a sample unstranded, forward and reverse. The three columns share their number of unmapped reads."""
    if program.name != "STAR":
        return
    names = frame.text(_first_worded_column(frame))
    cells = frame.grid.text(frame.places[names.index("N_unmapped")]) if "N_unmapped" in names else []
    has_triple = any(a == b == c not in ("", "0") for a, b, c in zip(cells, cells[1:], cells[2:], strict=False))
    if has_triple or (len(frame.headings) == 4 and not any(frame.headings)):
        raise InputError(
            f"{frame.grid.source} has STAR's three columns, which count one sample in three ways. Join the samples' "
            "files, with only the column that fits the library's strand, or choose those columns with --columns."
        )


def without_other_rows(frame: Frame, program: Program) -> Frame:
    """Leave out the program's summary rows, decoys and contaminants, and say which program it is."""
    if not program.name:
        return frame
    if program.refusal:
        raise InputError(f"{frame.grid.source} is a report of {program.name} that {program.refusal}.")
    notes = frame.grid.notes
    notes.append(f"Recognised a table from {program.name}; --program none reads it as any other.")
    stated_ids = columns_matching(frame, program.ids)
    names = frame.text(stated_ids[0][0] if stated_ids else _first_worded_column(frame))
    reasons = {
        f"marked '{frame.names[column]}'": np.array(frame.text(column)) == "+"
        for column, *_ in columns_matching(frame, program.flags)
    }
    if program.other_rows:
        kind = "of decoys or contaminants" if program.values == "intensities" else "of summary counts"
        pairs = zip(names, frame.text(_first_worded_column(frame)), strict=True)
        reasons[kind] = np.array([any(re.match(program.other_rows, cell) for cell in pair) for pair in pairs])
    kept = np.ones(len(names), dtype=bool)
    for reason, drops in reasons.items():
        if dropped := [names[row] for row in np.flatnonzero(kept & drops).tolist()]:
            notes.append(f"Dropped {len(dropped):,} row{'s' * (len(dropped) > 1)} {reason}: {listing(dropped, 5)}.")
            frame.grid.sentences.append(f"Rows {reason} ({len(dropped):,}) were excluded.")
        kept &= ~drops
    if not kept.any():
        raise InputError(f"{frame.grid.source} holds only rows that {program.name} sets apart. Check the file.")
    return frame.rows(np.flatnonzero(kept))
