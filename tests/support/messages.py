"""Pieces of Messages API requests and answers."""

import base64
import json


def media_block(data, kind="image", media_type="image/png", **fields):
    source = {"type": "base64", "media_type": media_type, "data": base64.b64encode(data).decode()}
    return {"type": kind, "source": source, **fields}


def request_with(*blocks, **fields):
    return {"model": "glm-5", "max_tokens": 10, "messages": [{"role": "user", "content": list(blocks)}], **fields}


def event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields})}\n\n".encode()


MESSAGE = {"id": "msg_1", "type": "message", "role": "assistant", "model": "glm-5", "content": []}
MESSAGE["usage"] = {"input_tokens": 1, "output_tokens": 1}


def reply(received):
    """An upstream's answer of "Hello", streamed if that was asked for."""
    if "count_tokens" in received.path:
        return 200, {}, b'{"input_tokens": 7}'
    if json.loads(received.body).get("stream"):
        return streamed_reply()
    return 200, {}, json.dumps(MESSAGE | {"content": [{"type": "text", "text": "Hello"}]}).encode()


def streamed_reply():
    events = [
        event("message_start", message=MESSAGE),
        event("content_block_start", index=0, content_block={"type": "text", "text": ""}),
        *(event("content_block_delta", index=0, delta={"type": "text_delta", "text": text}) for text in ("Hel", "lo")),
        event("content_block_stop", index=0),
        event("message_stop"),
    ]
    return 200, {"Content-Type": "text/event-stream"}, events
