"""Traces to conversations: spans, the steps that they record, and the session that the steps make up."""
