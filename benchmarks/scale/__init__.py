"""Queries, pages, memory and start-up on a large seeded store.

python -m benchmarks.scale FOLDER ANSWERS
"""
