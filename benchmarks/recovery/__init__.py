"""Does recovery help? Run `python -m benchmarks.recovery --help`."""
