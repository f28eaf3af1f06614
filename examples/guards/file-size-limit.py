#!/usr/bin/env python3
"""Refuses a Write or Edit that grows a source file past a number of lines, given as the argument."""

import sys

import hook

SOURCE = {".c", ".cpp", ".cs", ".go", ".java", ".js", ".jsx", ".kt", ".php", ".py", ".rb", ".rs", ".sh", ".swift", ".ts", ".tsx"}

payload = hook.read_payload()
path = hook.edited_file(payload)
if path.suffix in SOURCE:
    limit = int(sys.argv[1])
    before, after = (len(text.splitlines()) for text in hook.before_and_after(payload))
    # A file that is already too long may still be corrected or shortened.
    if after > max(limit, before):
        hook.refuse(
            f"{path.name} would have {after} lines, and the limit is {limit}.",
            "Move one of its jobs into a file of its own. Do not join lines to make it fit.",
        )
