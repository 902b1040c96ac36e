"""Hindsight: what the user says next, and what the assistant then concedes, is evidence against an answer."""
