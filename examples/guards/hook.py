"""What the Python guards share."""

import json
import os
import sys
from pathlib import Path


def read_payload():
    return json.load(sys.stdin.buffer)


def project_dir(payload):
    return Path(os.environ.get("CLAUDE_PROJECT_DIR") or payload["cwd"]).resolve()


def edited_file(payload):
    return Path(payload["cwd"], payload["tool_input"]["file_path"]).resolve()


def before_and_after(payload):
    """The text of the file that a Write or Edit concerns, now and as the call would leave it."""
    call, path = payload["tool_input"], edited_file(payload)
    before = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    if "content" in call:
        return before, call["content"]
    return before, before.replace(call["old_string"], call["new_string"], -1 if call.get("replace_all") else 1)


def refuse(what, instead):
    """Stops the call. Claude reads the text."""
    message = (
        f"Blocked by team policy: {what}\n{instead}\n"
        "Do not try to get the same result another way. If it is really needed, stop and ask the user.\n"
    )
    sys.stderr.buffer.write(message.encode(errors="replace"))
    sys.exit(2)


def log_dir(payload):
    """A folder in the project that git ignores."""
    folder = project_dir(payload) / ".claude" / "logs"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")
    return folder
