#!/usr/bin/env python3
"""Runs the formatter for an edited file, if it is installed, and tells Claude when it fails."""

import shutil
import subprocess
import sys

import hook

FORMATTERS = {
    ".go": ["gofmt", "-w"],
    ".py": ["ruff", "format", "--quiet"],
    ".rs": ["rustfmt"],
    ".js": ["prettier", "--write"],
    ".ts": ["prettier", "--write"],
}

payload = hook.read_payload()
path = hook.edited_file(payload)
name, *options = FORMATTERS.get(path.suffix, [""])
program = shutil.which(name)
if program and path.is_file() and hook.project_dir(payload) in path.parents:
    result = subprocess.run([program, *options, path], capture_output=True, check=False)
    if result.returncode != 0:
        sys.stderr.buffer.write(f"{name} could not format {path.name}. Correct the file:\n".encode() + result.stderr)
        sys.exit(2)
