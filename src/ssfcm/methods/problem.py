"""All that a method may know when it is fitted."""

from dataclasses import dataclass
from typing import Literal

from ssfcm.arrays import Matrix
from ssfcm.side_information import SideInformation


@dataclass(frozen=True)
class Problem:
    X: Matrix
    side: SideInformation
    n_clusters: int | Literal["auto"]
    seed: int
    expects_new_class: bool = False  # whether a cluster that matches no labelled class stands for an unlabelled one
