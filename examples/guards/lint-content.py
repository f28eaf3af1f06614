#!/usr/bin/env python3
"""Refuses a Write or Edit that would break a file. It judges the new text, before it reaches the disk."""

import ast
import json
import re

import hook

# These allow comments, so they are not JSON.
LENIENT_JSON = re.compile(r"([tj]sconfig.*|devcontainer|\.eslintrc)\.json")


def fault(path, text):
    if re.search(r"^<{7} .*^={7}\r?$.*^>{7} ", text, re.M | re.S) and path.suffix != ".md":
        return "it holds merge conflict markers"
    try:
        if path.suffix == ".py":
            for node in ast.walk(ast.parse(text.lstrip("\ufeff"))):
                if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "breakpoint":
                    return f"line {node.lineno}: it calls breakpoint()"
        elif path.suffix == ".json" and not LENIENT_JSON.fullmatch(path.name) and path.parent.name != ".vscode":
            json.loads(text.lstrip("\ufeff"))
    except (SyntaxError, json.JSONDecodeError) as error:
        return f"line {error.lineno}: {error.msg}"
    return None


payload = hook.read_payload()
path = hook.edited_file(payload)
before, after = hook.before_and_after(payload)
problem = fault(path, after)
# A file that is already broken may be mended in several edits.
if problem and not (before and fault(path, before)):
    hook.refuse(f"{path.name} would not pass lint: {problem}.", "Correct the text and write it again.")
