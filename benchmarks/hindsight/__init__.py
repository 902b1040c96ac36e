"""The model that reads a user's reaction. Run `python -m benchmarks.hindsight --help`."""
