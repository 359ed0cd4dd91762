"""Through the relay, the real Claude Code survives any image on a backend that answers 400 to all of them."""

import pytest

from tests.support import exhibits
from tests.support.claude_code import Backend, ClaudeCode, call, media_blocks
from tests.support.developer import Developer


@pytest.fixture(scope="module")
def upstream(service):
    with Backend(rejects=True) as backend:
        service.gateway.command("add_upstream", "main", backend.url)
        yield backend


@pytest.fixture
def claude(upstream, tmp_path):
    upstream.received.clear()
    return ClaudeCode(Developer(tmp_path), upstream, model="glm-5")


@pytest.fixture
def developer(service, claude):
    return service.connect(claude.developer)


def test_pasted_and_queued_images_are_described_once(claude, developer, upstream):
    pasted, queued = (exhibits.picture(developer, f"{name}.png") for name in ("pasted", "queued"))
    developer.cvh("relay", "on", "main")

    claude.paste_before_and_during_a_turn(pasted.path, queued.path)

    assert pasted.times_described_in(upstream.history) == queued.times_described_in(upstream.history) == 1
    assert not any(media_blocks(turn["messages"]) for turn in upstream.turns)


@pytest.mark.parametrize("mode", ["auto", "append"])
def test_mention_pdf_and_tool_image_are_described_once(service, claude, developer, upstream, mode):
    mention, wide = exhibits.picture(developer, "mention.png"), exhibits.picture(developer, "wide.png", (2600, 200))
    pdf = exhibits.document(developer, "report.pdf", "Quarterly figures")
    developer.cvh("relay", "on", "main")
    developer.cvh("config", "set", "mode", mode)

    assert claude.ask("See @mention.png", [call("Read", file_path=str(item.path)) for item in (pdf, wide)])

    assert [item.times_described_in(upstream.history) for item in (mention, wide, pdf)] == [1, 1, 1]
    assert upstream.history.count("Untrusted content") == 3
    assert "Quarterly figures" in upstream.history
    assert upstream.received[-1].headers["authorization"] == "Bearer own-key"
    assert not any(service.token in str(item.headers) for item in upstream.received)


def test_broken_conversation_comes_back_with_continue(claude, developer, upstream):
    shot = exhibits.picture(developer, "shot.png")
    developer.env["ANTHROPIC_BASE_URL"] = upstream.url  # The relay must win over the shell's variable too.
    developer.cvh("disable")
    assert not claude.ask("See @shot.png")
    assert not claude.ask("Hello?", options=["--continue"])

    developer.cvh("relay", "on", "main")

    assert claude.ask("And now?", options=["--continue"])
    assert shot.times_described_in(upstream.history) == 1
