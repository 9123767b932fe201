"""The palette. It imports nothing, so that a page can use it without waiting for matplotlib."""

INK, GREY, WRONG = "#22272e", "#8b949e", "#c23b00"
# Okabe and Ito's colours and two of Paul Tol's.
COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#999933")


def color(label: int) -> str:
    """A cluster's colour; grey for a negative label, which means no cluster."""
    return COLORS[label % len(COLORS)] if label >= 0 else GREY
