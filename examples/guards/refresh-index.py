#!/usr/bin/env python3
"""Rewrites docs/INDEX.md after a page in docs/ is edited. A project opts in by starting that file with MARK."""

from urllib.parse import quote

import hook

MARK = "<!-- Generated from the pages in this folder. -->"


def lines_of(path):
    return path.read_text(encoding="utf-8-sig", errors="replace").splitlines()


def entry(page, docs):
    title = next((line[2:].strip() for line in lines_of(page) if line.startswith("# ")), page.stem)
    return f"- [{title}]({quote(page.relative_to(docs).as_posix())})\n"


payload = hook.read_payload()
edited, docs = hook.edited_file(payload), hook.project_dir(payload) / "docs"
index = docs / "INDEX.md"
if docs in edited.parents and edited.suffix == ".md" and index.is_file() and lines_of(index)[:1] == [MARK]:
    entries = [entry(page, docs) for page in sorted(docs.rglob("*.md")) if page != index]
    index.write_bytes(f"{MARK}\n\n{''.join(entries)}".encode())
