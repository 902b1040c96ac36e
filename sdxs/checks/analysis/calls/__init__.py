"""What a tool call does, and how it ended. Programs are read with the usual lexicon."""
