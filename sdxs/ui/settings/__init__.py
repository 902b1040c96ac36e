"""The sections of the Profile and Team pages."""
