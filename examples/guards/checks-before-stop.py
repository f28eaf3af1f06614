#!/usr/bin/env python3
"""Sends Claude back to work, once, if one of the project's checks fails. The arguments name the scripts."""

import os
import shutil
import subprocess
import sys

import hook

payload = hook.read_payload()
# Claude is already continuing because of a Stop hook. To refuse again could go on for ever.
if payload.get("stop_hook_active"):
    sys.exit(0)

project = hook.project_dir(payload)
if shutil.which("git") and (project / ".git").exists():
    status = subprocess.run(["git", "status", "--porcelain"], cwd=project, capture_output=True, check=False)
    if status.returncode == 0 and not status.stdout:
        sys.exit(0)

for name in sys.argv[1:]:
    script = project / name
    if not script.is_file():
        continue
    command = [script] if os.name == "posix" and os.access(script, os.X_OK) else ["sh", script]
    result = subprocess.run(command, cwd=project, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    if result.returncode != 0:
        hook.refuse(
            f"{name} fails, so the work is not finished:\n{result.stdout[-2000:].decode(errors='replace')}",
            "Fix the cause and run it again. Do not weaken or skip the check.",
        )
