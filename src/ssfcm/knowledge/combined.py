"""Markers, a reference, a hierarchy and labels as one prior: how plausible each class is for each row."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ssfcm.config.analysis import AnalysisSettings
from ssfcm.io.dataset import Dataset, Role
from ssfcm.io.labels import spelling_key
from ssfcm.io.names import natural_order
from ssfcm.knowledge.hierarchy import Hierarchy, check_names, read_hierarchy
from ssfcm.knowledge.markers import marker_evidence, on_probabilities
from ssfcm.knowledge.reference import UNALIGNED, read_reference, reference_evidence
from ssfcm.knowledge.signs import inherited, read_signs
from ssfcm.utils.arrays import Indices, Mask, Matrix
from ssfcm.utils.errors import Caution, InputError, listing
from ssfcm.utils.side_information import UNLABELLED, SideInformation


@dataclass(frozen=True)
class Knowledge:
    """What is known beside the labels and pairs."""

    hierarchy: Hierarchy = field(default_factory=lambda: Hierarchy({}))
    evidence: list[pd.DataFrame] = field(default_factory=list)  # of each source: likelihood ratios, rows by classes
    signs: pd.DataFrame | None = None  # as `read_signs` gives them
    is_on: pd.DataFrame | None = None  # rows by the table's columns that are markers
    sentences: list[str] = field(default_factory=list)  # for the methods paragraph
    is_unaligned: bool = False  # whether nothing names the classes but a reference that could not be aligned

    def side(self, labels: NDArray[Any], is_other: Mask, must_link: Indices, cannot_link: Indices) -> SideInformation:
        """A label that names a parent allows its children, and a row that `is_other` allows no class."""
        given = set(labels) - {None}
        classes = _in_order(self.hierarchy.finest(given.union(*self.evidence)))
        code_of = {name: code for code, name in enumerate(classes)}
        codes = np.array([code_of.get(label, UNLABELLED) for label in labels], dtype=np.intp)
        allowed = np.repeat(~is_other[:, None], len(classes), axis=1)
        for parent in given - set(classes):
            allowed[labels == parent] = [parent in self.hierarchy.lineage(name) for name in classes]
        evidence = np.prod([self._of_classes(each, classes) for each in self.evidence], axis=0)
        return SideInformation(
            np.array(classes, dtype=object),
            codes,
            must_link,
            cannot_link,
            None if allowed.all() else allowed,
            evidence if self.evidence else None,
        )

    def _of_classes(self, evidence: pd.DataFrame, classes: list[str]) -> Matrix:
        """A class of which this source says nothing has the evidence of its nearest ancestor, or else none."""
        lineages = map(self.hierarchy.lineage, classes)
        nearest = [next((above for above in lineage if above in evidence), None) for lineage in lineages]
        return evidence.reindex(columns=nearest, fill_value=1.0).to_numpy(float)


def read_knowledge(table: Dataset, options: AnalysisSettings) -> tuple[Dataset, Knowledge]:
    """Also returns the table, with each label spelt as the other sources spell that class."""
    if not options.knowledge_files:
        return table, Knowledge()
    spellings: dict[str, str] = {}

    def spelt(name: str) -> str:
        return name if options.exact_labels else spellings.setdefault(spelling_key(name), name)

    evidence: list[pd.DataFrame] = []
    n_notes, sentences, is_on = len(table.notes), [], None
    signs = read_signs(options.markers, table, spelt) if options.markers else None
    if bool(options.reference) != bool(options.reference_labels):
        raise InputError("--reference and --reference-labels go together: a labelled table, and its column of labels.")
    reference = read_reference(options.reference, table, options, spelt) if options.reference else None
    respelt = {label: spelt(label) for label in dict.fromkeys(table.labels) if label}
    table = table.with_column(Role.LABEL, [respelt.get(label) for label in table.labels])
    known, hierarchy = set(spellings.values()) | set(respelt.values()), Hierarchy({})
    known = known.union(reference.labels if reference else [], [] if signs is None else signs["class"])
    if options.hierarchy:
        hierarchy = read_hierarchy(options.hierarchy, spelt, table.notes)
        check_names(options.hierarchy, hierarchy, known, table.notes)
        sentences.append(
            "The classes formed a hierarchy: a label that named a parent allowed any class within it, and a row that "
            "was sure of no finest class was called the finest parent that it was sure of."
        )
    if signs is not None:
        order = [*signs["class"].unique(), *_in_order(known - set(signs["class"]))]
        signs = inherited(signs, [name for name in order if name in hierarchy.finest(known)], hierarchy)
        is_on, of_markers = _marker_evidence(table, signs, respelt.values())
        evidence.append(of_markers)
        sentences.append(
            f"The signs of {is_on.shape[1]:,} markers in {of_markers.shape[1]} classes gave each row a prior over the "
            "classes: the likelihood ratio of its markers being on or off, with an allowance for wrong signs."
        )
    is_unaligned = False
    if reference:
        of_reference, is_aligned = reference_evidence(reference.finest(hierarchy), table)
        is_unaligned = not (is_aligned.any() or evidence or respelt)
        if not (is_aligned.all() or is_unaligned):
            of_reference[~is_aligned] = 1.0
            table.notes.append(Caution(f"For {(~is_aligned).sum():,} rows the reference is not used. {UNALIGNED}"))
        evidence.append(of_reference)
        sentences.append(
            f"A reference of {len(reference.labels):,} rows in {of_reference.shape[1]} classes gave each row a prior "
            f"over the classes, from {len(reference.columns):,} shared features. The shift between the two and the "
            "classes' shares were estimated together by EM, and the prior was lowered for rows that no reference row "
            "came near."
        )
    table.warnings.extend(str(note) for note in table.notes[n_notes:] if isinstance(note, Caution))
    table.notes[n_notes:] = [note for note in table.notes[n_notes:] if not isinstance(note, Caution)]
    return table, Knowledge(hierarchy, evidence, signs, is_on, sentences, is_unaligned)


def _marker_evidence(table: Dataset, signs: pd.DataFrame, labelled: Collection[str]) -> tuple[pd.DataFrame, ...]:
    """The probability that each marker is on, and the evidence for each class that has a marker in the table."""
    found = signs[signs["column"] >= 0]
    wide = found.pivot_table(index="class", columns="column", values="sign", fill_value=0)
    table.notes.append(f"Found {wide.shape[1]:,} markers of {len(wide)} classes among the features.")
    if len(missing := signs["marker"][signs["column"] < 0].unique()):
        table.notes.append(f"Markers that are not among the features ({len(missing):,}): {listing(missing)}.")
    if lost := _in_order(set(signs["class"]) - set(wide.index) - set(labelled)):
        table.notes.append(Caution(f"The table has no marker of these classes, so none is sought: {listing(lost)}."))
    if len(twins := wide.index[wide.duplicated(keep=False)].difference(list(labelled))) > 1:
        table.notes.append(Caution(f"The markers that were found cannot tell these classes apart: {listing(twins)}."))
    is_on = on_probabilities(table.X, wide.columns.to_numpy())
    evidence = marker_evidence(is_on, wide.to_numpy(float))
    return pd.DataFrame(is_on, columns=wide.columns), pd.DataFrame(evidence, columns=wide.index)


def _in_order(names: Collection[str]) -> list[str]:
    return sorted(names, key=lambda name: (natural_order(name), name))
