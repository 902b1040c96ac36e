"""The SDX-S protocol: its vocabulary, profile, automaton and recovery checklist. No I/O and no clock."""
