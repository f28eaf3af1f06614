#!/usr/bin/env python3
"""Saves the uncommitted changes to tracked files as a patch in .claude/logs when a session ends."""

import shutil
import subprocess
from datetime import datetime

import hook

KEEP = 20

payload = hook.read_payload()
project = hook.project_dir(payload)
if shutil.which("git") and (project / ".git").exists():
    command = ["git", "diff", "--binary", "--no-color", "--no-ext-diff", "HEAD"]
    patch = subprocess.run(command, cwd=project, capture_output=True, check=False).stdout
    if patch:
        folder = hook.log_dir(payload)
        (folder / f"session-{datetime.now():%Y%m%d-%H%M%S-%f}.patch").write_bytes(patch)
        for old in sorted(folder.glob("session-*.patch"))[:-KEEP]:
            old.unlink()
