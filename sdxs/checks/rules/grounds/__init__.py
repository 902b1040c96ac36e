"""GROUNDS: support for each claim, figure, quotation and citation in the supplied material."""
