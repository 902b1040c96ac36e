from hypothesis import strategies as st


def any_text(max_size):
    """What `st.text` gives. Left to itself, it first spends seconds on finding out what UTF-8 can encode."""
    return st.text(st.characters(exclude_categories=["Cs"]), max_size=max_size)
