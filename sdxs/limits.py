"""What SDX-S refuses to read. Each limit is well above what real use brings."""

MB = 1024 * 1024

UPLOAD_BYTES = 1024 * MB  # one uploaded file
REQUEST_BYTES = 64 * MB  # one OTLP, proxy or API request, also after gzip is unpacked
UNPACKED_BYTES = 4096 * MB  # the text inside one ZIP or gzip file
RECORD_BYTES = 256 * MB  # one conversation in a file
NESTING = 200  # levels of JSON
MESSAGE_CHARS = 8_000_000
SESSION_MESSAGES = 50_000
