"""One module for each format of conversation."""
