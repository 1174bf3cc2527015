"""Classes within classes: a label, a marker or a call may name a parent."""

from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from typing import NamedTuple

from ssfcm.io.memory import InMemory
from ssfcm.io.names import as_words
from ssfcm.knowledge.lines import read_lines
from ssfcm.utils.errors import InputError, listing, unknown_name

_OF_PARENTS = ("parent", "parents", "superclass", "coarse", "broad")
_OF_CHILDREN = ("class", "child", "children", "subclass", "fine", "label", "cell type")
_NO_PARENT = ("", "na", "nan", "none")


class Hierarchy(NamedTuple):
    parents: Mapping[str, str]  # of each class that has one

    def lineage(self, name: str) -> list[str]:
        """The class, its parent, and so on upwards."""
        return [name, *(self.lineage(self.parents[name]) if name in self.parents else [])]

    def finest(self, names: Collection[str]) -> set[str]:
        """Those of the names that have none of the others below them."""
        return set(names) - {above for name in names for above in self.lineage(name)[1:]}

    def agree(self, first: str, second: str) -> bool:
        """Whether one row can be both."""
        return first in self.lineage(second) or second in self.lineage(first)


def read_hierarchy(path: str, spelt: Callable[[str], str], notes: list[str]) -> Hierarchy:
    """`spelt` gives the one spelling of a class."""
    parents: dict[str, str] = {}
    for child, parent in _links(path, notes):
        if not child or parent.casefold() in _NO_PARENT or spelt(child) == spelt(parent):
            continue  # the ways to write that a class is at the top
        child, parent = spelt(child), spelt(parent)
        if parents.setdefault(child, parent) != parent:
            raise InputError(f"{path} gives '{child}' two parents, '{parents[child]}' and '{parent}'. Keep one.")
    if not parents:
        raise InputError(f"{path} gives no class a parent. Each line needs a class and then its parent.")
    for name in parents:
        chain = [name]
        while chain[-1] in parents:
            chain.append(parents[chain[-1]])
            if chain[-1] in chain[:-1]:
                raise InputError(f"{path} has a cycle: {' is within '.join(chain)}. Remove one of these links.")
    return Hierarchy(parents)


def _links(path: str, notes: list[str]) -> list[tuple[str, str]]:
    if isinstance(path, InMemory) and hasattr(path.data, "to_dict") and path.data.ndim == 1:
        path = InMemory.of(path, path.data.dropna().to_dict())
    if isinstance(path, InMemory) and isinstance(path.data, Mapping):
        if any(isinstance(parent, list | tuple | set | Mapping) for parent in path.data.values()):
            raise InputError("hierarchy takes each class's one parent, as in {'CD4 T': 'T cell', 'CD8 T': 'T cell'}.")
        return [(str(child).strip(), str(parent).strip()) for child, parent in path.data.items()]
    lines = [cells for cells in read_lines(path, notes) if sum(map(bool, cells)) > 1]
    child, parent = 0, 1
    headings = [as_words(cell) for cell in lines[0]] if lines else []
    if named := [k for k, heading in enumerate(headings) if heading.partition(" ")[0] in _OF_PARENTS]:
        others = [k for k, heading in enumerate(headings) if heading and k != named[0]]
        child, parent = max(others, key=lambda k: headings[k] in _OF_CHILDREN, default=0), named[0]
        lines = lines[1:]
    return [(cells[child], cells[parent]) for cells in lines]


def check_names(path: str, hierarchy: Hierarchy, known: Collection[str], notes: list[str]) -> None:
    """A misspelt class would fall outside its parent, and lose that parent's rows to its siblings."""
    named = {*hierarchy.parents, *hierarchy.parents.values()}
    reached = {above for name in known for above in hierarchy.lineage(name)}
    outside, finest = sorted(set(known) - named), hierarchy.finest(known)
    for name in sorted(named - set(known)):
        is_idle = name not in reached and finest.isdisjoint(hierarchy.lineage(name))
        # Within a name, one other character often makes another class, as in CD4 and CD8.
        is_misspelt = any(len(other) != len(name) for other in get_close_matches(name, outside, cutoff=0.9))
        if is_misspelt or (is_idle and (outside or not known)):
            raise InputError(
                f"{path} names '{name}', which no label, marker or reference does. Correct or remove it. "
                + unknown_name("class", name, sorted(known))
            )
    if unused := sorted(named - reached):
        notes.append(f"Only {path} names these classes, so they get no cluster: {listing(unused)}.")
