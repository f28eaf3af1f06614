#!/usr/bin/env python3
"""Notes when each file was edited, and never its content, in the project's .claude/logs/edits.jsonl."""

import json
from datetime import datetime, timezone

import hook

payload = hook.read_payload()
entry = {
    "time": datetime.now(timezone.utc).isoformat(timespec="seconds"),
    "session": payload["session_id"],
    "tool": payload["tool_name"],
    "file": str(hook.edited_file(payload)),
}
with open(hook.log_dir(payload) / "edits.jsonl", "a", encoding="utf-8") as log:
    log.write(json.dumps(entry) + "\n")
