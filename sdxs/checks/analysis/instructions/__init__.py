"""Compiles what a message asks of an answer's form into instructions, and holds answers to them."""
