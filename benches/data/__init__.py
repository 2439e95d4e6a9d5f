"""Each module writes one set of made-up data, with its mapping, to the current folder."""
