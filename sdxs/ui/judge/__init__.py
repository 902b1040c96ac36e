"""The judge in the pages: its set-up, what it has read and spent, and asking it."""
