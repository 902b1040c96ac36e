"""What can be read out of one message, with no knowledge of the session."""
