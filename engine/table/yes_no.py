"""The ways in which a table spells yes and no, in lower case."""

YES_AND_NO = (("1", "0"), ("1.0", "0.0"), ("yes", "no"), ("y", "n"), ("true", "false"))
YES, NO = (frozenset(words) for words in zip(*YES_AND_NO, strict=True))
