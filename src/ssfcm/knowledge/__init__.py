"""Markers, references and hierarchies as priors: how plausible each class is for each row."""
