"""Typed settings: the one source of the config's schema, the command's options and the defaults."""
