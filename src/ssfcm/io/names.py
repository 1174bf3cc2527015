"""Names of columns and rows: what they suggest, and how a user's spelling finds them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from itertools import chain

from ssfcm.utils.errors import InputError, listing, unknown_name

_THINGS = (
    "gene|orf|probe|probe ?set|transcript|protein|feature|sample|patient|subject|participant|case|specimen|donor|"
    "individual|animal|mouse|cell|record|row|entrez|entrez ?gene|ensembl|strain|clone|well|pat"
)
_TAGS = "id|ids|name|names|no|nr|num|number|code|symbol|barcode|accession|identifier"
_ID_NAME = re.compile(
    rf"({_THINGS})s?|({_THINGS}) ?({_TAGS})|(.* )?(id|identifier)|id [a-z]+|"
    r"name|no|nr|symbol|barcode|accession|index|mrn|uid|pid|eid|seqn|code|unnamed 0|sample code number"
)
_LABEL_NAME = re.compile(r"(.* )?(label|class|cluster|group|subtype|type|category|diagnosis|condition|target)s?")
_WORD, _CAMEL_HUMP, _PUNCTUATION = re.compile(r"[^\W_]+"), re.compile(r"(?<=[a-z])(?=[A-Z])"), re.compile(r"[ ._-]+")
_ACCESSION = re.compile(r"ENS[A-Z]*[GT]\d{6}|FB(gn|tr)\d|WBGene\d|AT[1-5]G\d{5}|[NX][MR]_\d{6}|Y[A-P][LR]\d{3}[WC]")
_SYMBOL = re.compile(r"(RP[LS]|SLC\d+A|Z(NF|FP)|TMEM|COL\d+A|CCDC|NDUF[ABS]|MRP[LS])\d+[A-Z]?", re.IGNORECASE)


def as_words(name: str) -> str:
    if name.isalnum() and name.islower():
        return name
    return " ".join(_WORD.findall(_CAMEL_HUMP.sub(" ", name))).casefold()


def plain(name: str) -> str:
    """R and its packages save `Protein IDs` as `Protein.IDs` or `protein_ids`."""
    return _PUNCTUATION.sub(" ", name.casefold())


def suggests_id(name: str) -> bool:
    words = as_words(name)
    counts_things = words in ("cells", "cell number", "genes", "cases", "patients", "proteins", "protein", "samples")
    return name == "#" or (bool(_ID_NAME.fullmatch(words)) and not counts_things)


def suggests_serial_number(name: str) -> bool:
    """Names such as `hospital no`, which `copy number` shows to be no proof on their own."""
    return bool(re.fullmatch(rf".* ({_TAGS}|key|index)", as_words(name)))


def suggests_label(name: str) -> bool:
    return bool(_LABEL_NAME.fullmatch(as_words(name)))


def folded(name: str) -> str:
    """The form in which spellings that differ in letter case, spaces or Unicode composition are equal."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def natural_order(name: str) -> list[str | int]:
    """Puts `stage 2` before `stage 10`."""
    return [int(part) if k % 2 else part for k, part in enumerate(re.split(r"(\d+)", folded(name)))]


def repeated(names: Iterable[str]) -> list[str]:
    names = list(names)
    return [] if len(set(names)) == len(names) else [name for name, count in Counter(names).items() if count > 1]


def made_unique(names: Sequence[str]) -> list[str]:
    """Repeated names become `AC (1)`, `AC (2)`, so that none of them answers to the bare name."""
    taken = set(names)
    if len(taken) == len(names):
        return list(names)
    clashes = set(repeated(names))
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        numbered = name
        while name in clashes and numbered in taken:
            seen[name] += 1
            numbered = f"{name} ({seen[name]})"
        taken.add(numbered)
        unique.append(numbered)
    return unique


class NameIndex:
    """Finds a name as typed or, failing that, in the one other spelling that differs only in case or spaces."""

    def __init__(self, names: Sequence[str], aliases: Iterable[str] = ()) -> None:
        """`aliases` are other spellings of the names, in their order."""
        self._first: dict[str, int] = {}
        self._later: dict[str, list[int]] = defaultdict(list)
        self._spellings: dict[str, str | None] = {}  # None where several names share the folded form
        for number, name in enumerate(names):
            if self._first.setdefault(name, number) != number:
                self._later[name].append(number)
        other_spellings = (pair for pair in zip(names, aliases, strict=False) if pair[0] != pair[1])
        for name, alias in chain(zip(names, names, strict=True), other_spellings):
            if (key := folded(alias)) != name and self._spellings.setdefault(key, name) != name:
                self._spellings[key] = None

    def find(self, name: str) -> list[int]:
        if name not in self._first:
            key = folded(name.removeprefix("'"))  # ' guards a formula in our own output
            spelling = self._spellings.get(key, key)
            if spelling not in self._first or (spelling != key and key in self._first):
                return []
            name = spelling
        return [self._first[name], *self._later.get(name, ())]


class ColumnFinder:
    """Finds columns by name or, where no column has that name, by their position in the file, counted from 1."""

    def __init__(self, names: Sequence[str], positions: Iterable[int], noun: str = "column") -> None:
        self.names, self._noun, self._index = names, noun, NameIndex(names)
        self._by_position = {str(position): number for number, position in enumerate(positions)}

    def get(self, name: str) -> int | None:
        found = self._index.find(name.strip())
        return found[0] if found else self._by_position.get(name.strip())

    def one(self, name: str) -> int:
        if (number := self.get(name)) is not None:
            return number
        twins = [f"'{other}'" for other in self.names if re.fullmatch(rf"{re.escape(name)} \(\d+\)", other)]
        if twins:
            raise InputError(f"Several {self._noun}s are named '{name}'. Choose one of {listing(twins)}.")
        raise InputError(unknown_name(self._noun, name, self.names))

    def several(self, items: Iterable[str]) -> dict[int, bool]:
        """The columns that names, ranges and patterns select, each with whether it was named on its own."""
        selected: dict[int, bool] = {}
        for part in self.parts(items):
            number = self.get(part)
            if number is None and (span := self._range(part) or self._pattern(part)):
                selected = dict.fromkeys(span, False) | selected
            else:
                selected[self.one(part)] = True
        return dict(sorted(selected.items()))

    def parts(self, items: Iterable[str]) -> list[str]:
        """Split the items at commas, except those that are a name as they stand."""
        return [part for item in items for part in ([item] if self.get(item) is not None else item.split(",")) if part]

    def knows(self, part: str) -> bool:
        return self.get(part) is not None or bool(self._range(part) or self._pattern(part))

    def _range(self, part: str) -> Sequence[int]:
        for colon in re.finditer(":", part):
            first, last = self.get(part[: colon.start()]), self.get(part[colon.end() :])
            if first is not None and last is not None:
                return range(min(first, last), max(first, last) + 1)
        return []

    def _pattern(self, part: str) -> Sequence[int]:
        pattern = folded(part).replace("[", "[[]")
        return [number for number, name in enumerate(self.names) if fnmatchcase(folded(name), pattern)]


def look_like_genes(names: Sequence[str]) -> bool:
    """Whether most are accessions of genes or transcripts, or several are the symbols that any genome's list has."""
    some = names[:: len(names) // 50_000 + 1]
    n_accessions = sum(bool(_ACCESSION.match(name)) for name in some)
    return 2 * n_accessions > len(some) or len({name.upper() for name in some if _SYMBOL.fullmatch(name)}) >= 5
