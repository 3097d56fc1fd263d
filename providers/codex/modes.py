"""Our four modes as Codex settings.

None hides the host's home. Codex can deny a path through a permission profile, but then keeps
even approved commands in its sandbox, where they have no network.
"""

from providers.agent import Json
from providers.events import Mode

# Each mode's approval policy and sandbox. Plan mode alone would block nothing.
MODES: dict[Mode, tuple[str, str]] = {
    "ask": ("on-request", "readOnly"),
    "accept_edits": ("on-request", "workspaceWrite"),
    "plan": ("never", "readOnly"),
    "full_access": ("never", "dangerFullAccess"),
}


def settings(mode: Mode, model: str, effort: str | None) -> Json:
    policy, sandbox = MODES[mode]
    return {
        "approvalPolicy": policy,
        "sandboxPolicy": {"type": sandbox},
        "approvalsReviewer": "user",  # Or a configured reviewer would answer instead.
        "summary": "auto",  # Or the model is asked for no reasoning summaries.
        "collaborationMode": {
            "mode": "plan" if mode == "plan" else "default",
            "settings": {"model": model, "reasoning_effort": effort},
        },
    }
