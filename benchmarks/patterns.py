"""Looks for text that costs more than its length: each shape at two sizes, in every role.

python -m benchmarks.patterns
"""

import time

from sdxs import Monitor
from sdxs.masking import mask

SIZES = (10_000, 100_000)
SHAPES = [
    *" \n\ta1я.,-_*#`\"'«([{<|/\\$@=:",
    *(
        "1,",
        "1 ",
        "1.",
        "1-",
        "$1 ",
        "a ",
        "A ",
        "Ab ",
        "A. ",
        "a.",
        "a/",
        "a_",
        "a@",
        "- a\n",
        "1. a\n",
        "| a ",
        "```\n",
    ),
    *(
        "http://a",
        "[a](",
        "10.1000/",
        "(Smith, 2020) ",
        '"a" ',
        '{"a":',
        '{"a": 1}, ',
        "error ",
        "Error: x\n",
    ),
    *(
        "do not ",
        "always use ",
        "no more than 5 ",
        "не ",
        "отвечай кратко, ",
        "I have sent ",
        "budget is $5 ",
    ),
    *("sk-", "password=", "://a:", "-----BEGIN PRIVATE KEY-----", "eyJ", "one hundred ", "5 March ", "Why? "),
]


def cost(text: str) -> float:
    call = {"id": "c", "type": "function", "function": {"name": "bash", "arguments": text}}
    monitor, began = Monitor(), time.process_time()
    mask(text)
    for role, more in (
        ("system", {}),
        ("user", {}),
        ("assistant", {"tool_calls": [call]}),
        ("tool", {"tool_call_id": "c"}),
        ("assistant", {}),
    ):
        monitor.observe({"role": role, "content": text, **more})
    return time.process_time() - began


def main() -> None:
    rows = []
    for shape in SHAPES:
        cost(shape * 50)
        small, large = (cost(shape * (size // len(shape)) + "!") for size in SIZES)
        rows.append((large / small, large, shape))
    print(f"{len(SHAPES)} shapes. Ten times the text costs 10x if linear, and 100x if quadratic. The worst:")
    for ratio, seconds, shape in sorted(rows, reverse=True)[:5] + sorted(rows, key=lambda row: -row[1])[:5]:
        print(f"{ratio:6.1f}x {seconds:7.2f} s  {shape!r}")


if __name__ == "__main__":
    main()
