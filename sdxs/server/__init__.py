"""The HTTP side of the dashboard's process: access, API, OTLP, proxy and background work."""
