"""CCS and LiteLLM, installed into a scratch folder and aimed only at loopback."""

import json
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Self

import httpx

from tests.support import needs, processes

CCS = "@kaitranntt/ccs@7.79.1"
LITELLM = "litellm[proxy]==1.108.*"


def uv(*arguments: object) -> None:
    subprocess.run([needs.program("uv", needs.TOOLS / "uv" / "bin"), "--quiet", *map(str, arguments)], check=True)


class Ccs:
    def __init__(self, peers: Path, provider_url: str, project: Path) -> None:
        self.modules, self.project = peers / "node_modules", project
        if not self.modules.exists():
            subprocess.run(["npm", "install", "--prefix", peers, "--ignore-scripts", "--silent", CCS], check=True)
        library, node = self.modules / "@kaitranntt/ccs/lib", shutil.which("node")
        self.hook_command = [node, str(library / "hooks/image-analyzer-transformer.cjs")]
        self.mcp_command = [node, str(library / "mcp/ccs-image-analysis-server.cjs")]
        settings = {"ENABLED": "1", "MODEL": "vision-1", "RUNTIME_BASE_URL": provider_url, "RUNTIME_API_KEY": "key"}
        self.env = {"HOME": str(project.parent)} | {f"CCS_IMAGE_ANALYSIS_{k}": v for k, v in settings.items()}

    def read_hook(self, path: Path) -> bytes:
        """Its hook runs before a Read, and is given the path alone."""
        event = {"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": {"file_path": str(path)}}
        options = {"input": json.dumps(event).encode(), "env": self.env, "cwd": self.project}
        return subprocess.run(self.hook_command, capture_output=True, check=False, **options).stdout


class LiteLlm:
    """Its proxy with a Redis cache and no database. The model "vision" is the provider, and "glm-5" the upstream."""

    def __init__(self, peers: Path, folder: Path, provider_url: str, upstream_url: str, redis_port: int) -> None:
        self.program, self.folder = peers / "litellm/bin/litellm", folder
        if not self.program.exists():
            uv("venv", "--python", sys.executable, peers / "litellm")
            uv("pip", "install", "--compile-bytecode", "--python", peers / "litellm", LITELLM)
        targets = {
            "vision": ("openai/gpt-4o", provider_url),
            "glm-5": ("anthropic/glm-5", upstream_url or provider_url),
        }
        cache = {"type": "redis", "host": "127.0.0.1", "port": redis_port, "supported_call_types": ["acompletion"]}
        config = {
            "model_list": [
                {"model_name": name, "litellm_params": {"model": model, "api_base": url, "api_key": "key"}}
                for name, (model, url) in targets.items()
            ],
            "litellm_settings": {"cache": True, "cache_params": cache, "telemetry": False},
            "general_settings": {"master_key": (key := "sk-benchmark-0123456789abcdef")},
        }
        (folder / "litellm.yaml").write_text(json.dumps(config))
        self.port = processes.free_port()
        self.client = httpx.Client(
            base_url=f"http://127.0.0.1:{self.port}", headers={"Authorization": f"Bearer {key}"}, timeout=60
        )

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        offline = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "BLOG_POSTS", "POLICY_TEMPLATES")
        env = {"HOME": str(self.folder)} | {f"LITELLM_LOCAL_{name}": "True" for name in offline}
        command = [self.program, "--config", "litellm.yaml", "--host", "127.0.0.1", "--port", str(self.port)]
        with open(self.folder / "litellm.log", "w") as log:
            self.process = subprocess.Popen(command, env=env, cwd=self.folder, stdout=log, stderr=log)
        processes.wait_for(self._is_up, timeout_seconds=180)

    def stop(self) -> None:
        processes.kill(self.process)

    def _is_up(self) -> bool:
        assert self.process.poll() is None, (self.folder / "litellm.log").read_text()
        with suppress(httpx.TransportError):
            return self.client.get("/health/liveliness").is_success
        return False
