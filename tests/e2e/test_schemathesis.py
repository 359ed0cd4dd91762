"""Requests generated from the OpenAPI schema, valid and not, get no 500 and only answers that the schema describes."""

import hashlib
import subprocess

from tests.support import pictures
from tests.support.gateway import COMMAND

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance,ignored_auth"

# Random text almost never names a real image, so half of the requests are given values that get past that check.
CONFIG = """
[dictionaries]
images.values = ["{sha256}"]
descriptions.values = ["{description}"]

[parameters]
"body.image" = {{ dictionary = "images", probability = 0.5 }}
"path.id" = {{ dictionary = "descriptions", probability = 0.5 }}
"""


def test_generated_requests(start_gateway, fake_provider, tmp_path):
    gateway = start_gateway("postgres")  # It refuses more values than SQLite does.
    gateway.add_provider(fake_provider)
    dev, image = gateway.caller("dev"), pictures.screenshot("known")
    known = {"sha256": hashlib.sha256(image).hexdigest(), "description": dev.describe(image).json()["id"]}
    (tmp_path / "schemathesis.toml").write_text(CONFIG.format(**known))
    command = [COMMAND.with_name("schemathesis"), "run", f"{gateway.url}/api/schema", "--checks", CHECKS]
    command += ["--header", f"Authorization: Bearer {dev.token}", "--phases", "coverage,fuzzing"]
    command += ["--max-examples", "40", "--seed", "1", "--generation-database", "none", "--no-color"]

    result = subprocess.run(command, cwd=tmp_path, env={"HOME": str(tmp_path)}, capture_output=True, text=True)

    assert result.returncode == 0, result.stdout + result.stderr
    assert '"status": 500' not in gateway.log
    assert len(fake_provider.calls) > 1, "no generated request got as far as a provider"
