"""What SDX-S refuses to read. Each limit is well above what real use brings."""

MB = 1024 * 1024

UPLOAD_BYTES = 1024 * MB  # one uploaded file
REQUEST_BYTES = 64 * MB  # one OTLP, proxy or API request, also after gzip is unpacked
UNPACKED_BYTES = 4096 * MB  # the text inside one ZIP or gzip file
PACKING_RATIO = 500  # unpacked size to packed size, once REQUEST_BYTES are unpacked
RECORD_BYTES = 128 * MB  # one JSON record or transcript in a file
RECORD_VALUES = 5_000_000  # values in one JSON record or OTLP request
BAD_RECORDS = 1_000  # unreadable records in a row, after which the rest of a file is left
NESTING = 200  # levels of JSON
MESSAGE_CHARS = 8_000_000
SESSION_MESSAGES = 50_000
