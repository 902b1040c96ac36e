"""Calls that many cases share."""

from tests.talk import tool


def sh(command, output):
    return tool("bash", output, command=command)


def edit(path):
    return tool("Edit", f"The file {path} has been updated.", file_path=path, old_string="a", new_string="b")


def read(path):
    return tool("Read", '1→import os\n2→def f():\n3→  raise Error("x")', file_path=path)


EDIT = tool("edit_file", "Edited src/cart.py", path="src/cart.py", old="a", new="b")
LOOKUP = tool("get_order", '{"id": "A-10442", "status": "paid", "total": 59}', id="A-10442")
TODO = tool("TodoWrite", "Todos have been modified", todos=[{"content": "a", "status": "completed"}])
