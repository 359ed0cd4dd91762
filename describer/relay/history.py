"""Finds the images and PDFs in a Messages API request, and puts text in their place."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from describer.relay.body import Body

Json = dict[str, Any]


@dataclass(frozen=True)
class Media:
    """An image or document block, which is changed in place."""

    block: Json
    tool: str | None
    must_stay_document: bool
    """The result of a server tool's fetch, where no other kind of block is valid."""

    @property
    def base64(self) -> str | None:
        """None for a URL or a file id, which are never fetched."""
        source = self.block.get("source")
        data = source.get("data") if isinstance(source, dict) and source.get("type") == "base64" else None
        return data if isinstance(data, str) else None

    def replace_with(self, text: str) -> None:
        if self.must_stay_document:
            self.block["source"] = {"type": "text", "media_type": "text/plain", "data": text}
            return
        captions = [caption for name in ("title", "context") if isinstance(caption := self.block.get(name), str)]
        kept = {name: value for name, value in self.block.items() if name == "cache_control"}
        self.block.clear()
        self.block.update(type="text", text="\n".join([*captions, text]), **kept)


def find_media(body: Json) -> list[Media]:
    """Looks only where content goes. A tool's input is the model's own JSON, whatever it resembles."""
    return list(_walk([{"content": body.get("system")}, body.get("messages")], tool=None, tool_names={}))


def conversation_of(body: Body, session_id: str) -> str:
    """Claude Code names its conversation in a header. Other callers' are told apart by their first message."""
    if session_id:
        return hashlib.sha256(session_id.encode()).hexdigest()
    messages = body.fields.get("messages")
    first = messages[0] if isinstance(messages, list) and messages else None
    content = first.get("content") if isinstance(first, dict) else None
    blocks = content if isinstance(content, list) else [{"text": content}]
    # Not whole blocks, since `cache_control` moves from turn to turn.
    opening = hashlib.sha256(json.dumps([block.get("text") for block in blocks if isinstance(block, dict)]).encode())
    for media in find_media({"messages": blocks}):
        opening.update(body.data(media.base64 or ""))
    return opening.hexdigest()


def _walk(node: object, tool: str | None, tool_names: dict[str, str], in_list: bool = False) -> Iterator[Media]:
    if isinstance(node, list):
        for item in node:
            yield from _walk(item, tool, tool_names, in_list=True)
    if not isinstance(node, dict):
        return
    kind, source = node.get("type"), node.get("source")
    if kind == "document" and isinstance(source, dict) and source.get("type") in ("text", "content"):
        yield from _walk(source.get("content"), tool, tool_names)
    elif kind in ("image", "document"):
        yield Media(node, tool, must_stay_document=kind == "document" and not in_list)
    elif kind == "tool_use":
        tool_names[str(node.get("id"))] = str(node.get("name"))
    else:
        if "tool_use_id" in node:
            tool = tool_names.get(str(node["tool_use_id"]), "tool")
        yield from _walk(node.get("content"), tool, tool_names)
