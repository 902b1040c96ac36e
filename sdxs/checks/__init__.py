"""The rules, what they read of a message and of a session, and the tiers above them."""
