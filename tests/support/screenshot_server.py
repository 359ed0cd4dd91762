"""An MCP server like a browser's, whose one tool returns a picture file, as a result or as an error."""

import base64
import json
import sys
from pathlib import Path

SCHEMA = {"type": "object", "properties": {"path": {"type": "string"}, "fail": {"type": "boolean"}}}
ENTRY = {"type": "stdio", "command": sys.executable, "args": ["-I", "-S", __file__]}


def result_for(method, params):
    if method == "initialize":
        identity = {"name": "shots", "version": "1"}
        return {"protocolVersion": params["protocolVersion"], "capabilities": {"tools": {}}, "serverInfo": identity}
    if method == "tools/list":
        return {"tools": [{"name": "shot", "description": "Take a screenshot.", "inputSchema": SCHEMA}]}
    if method == "tools/call":
        data = base64.b64encode(Path(params["arguments"]["path"]).read_bytes()).decode()
        content = [{"type": "text", "text": "Took it"}, {"type": "image", "data": data, "mimeType": "image/png"}]
        return {"content": content, "isError": params["arguments"].get("fail", False)}
    return None


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if "id" in message:
            result = result_for(message["method"], message.get("params"))
            body = {"result": result} if result else {"error": {"code": -32601, "message": "No such method."}}
            print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **body}), flush=True)
