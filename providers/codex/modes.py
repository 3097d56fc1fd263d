"""Our four modes as Codex settings."""

from providers.agent import Json
from providers.events import Mode
from providers.provider import Site

# Each mode's approval policy and sandbox. Plan mode alone would block nothing.
MODES: dict[Mode, tuple[str, str]] = {
    "ask": ("on-request", "readOnly"),
    "accept_edits": ("on-request", "workspaceWrite"),
    "plan": ("never", "readOnly"),
    "full_access": ("never", "dangerFullAccess"),
}
# Permission profiles that equal a sandbox, except that they hide the host's home.
_PROFILES = {
    "readOnly": ("oysterun_read_only", ":read-only"),
    "workspaceWrite": ("oysterun_workspace", ":workspace"),
}


def profiles(site: Site) -> Json:
    """Config overrides that define the profiles for one thread."""
    paths = {str(site.home.resolve()): "deny"}
    if site.packages.resolve().is_relative_to(site.home.resolve()):
        paths[str(site.packages.resolve())] = "read"  # The sandbox runs Codex's own binary.
    config: Json = {"default_permissions": ":read-only"}
    for name, base in _PROFILES.values():
        config[f"permissions.{name}"] = {"extends": base, "filesystem": paths}
    return config


def settings(mode: Mode, model: str, effort: str | None, hide_home: bool) -> Json:
    policy, sandbox = MODES[mode]
    update: Json = {
        "approvalPolicy": policy,
        "approvalsReviewer": "user",  # Or a configured reviewer would answer instead.
        "summary": "auto",  # Or the model is asked for no reasoning summaries.
        "collaborationMode": {
            "mode": "plan" if mode == "plan" else "default",
            "settings": {"model": model, "reasoning_effort": effort},
        },
    }
    if hide_home and sandbox in _PROFILES:
        return update | {"permissions": _PROFILES[sandbox][0]}
    return update | {"sandboxPolicy": {"type": sandbox}}
