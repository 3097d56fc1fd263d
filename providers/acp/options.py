"""A session's model, effort and mode, in whichever way an ACP agent advertises them."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from providers.agent import Json
from providers.events import Mode
from providers.offer import Choices, Model

# ACP leaves the modes to each agent. These are the ids that are known to mean one of ours.
_MODES: dict[str | None, Mode] = {
    "default": "ask",
    "ask": "ask",
    "read-only": "ask",
    "acceptEdits": "accept_edits",
    "accept_edits": "accept_edits",
    "autoEdit": "accept_edits",
    "plan": "plan",
    "bypassPermissions": "full_access",
    "full_access": "full_access",
    "full-access": "full_access",
    "yolo": "full_access",
    "build": "full_access",  # opencode's, which asks only what its own settings say to.
}


@dataclass
class Setting:
    current: str | None = None
    names: dict[str, str] = field(default_factory=dict)  # Each offered value's label.
    config_id: str | None = None  # Set where it is changed as a config option.
    advertised: bool = False


class _ConfigOption(msgspec.Struct, rename="camel"):
    id: str
    category: str | None = None
    current_value: Any = None
    options: list[Json] = []


class Options:
    def __init__(self) -> None:
        self.model, self.effort, self.mode = Setting(), Setting(), Setting()
        self._mode_method = False  # Whether session/set_mode is advertised.

    def read(self, report: Json) -> None:
        """Take in a reply or an update that lists settings."""
        if models := report.get("models"):
            names = _names(models["availableModels"], "modelId")
            self.model = Setting(str(models["currentModelId"]), names, advertised=True)
        if modes := report.get("modes"):
            names = _names(modes["availableModes"], "id")
            self.mode = Setting(str(modes["currentModeId"]), names, advertised=True)
            self._mode_method = True
        if isinstance(listed := report.get("configOptions"), list):
            self.effort = Setting()  # Not every model has one.
            for option in msgspec.convert(listed, list[_ConfigOption]):
                self._read_option(option)

    def _read_option(self, option: _ConfigOption) -> None:
        values = [value for group in option.options for value in group.get("options", [group])]
        setting = Setting(str(option.current_value), _names(values, "value"), option.id, True)
        match option.category or option.id:
            case "model":
                self.model = setting
            case "thought_level":
                self.effort = setting
            case "mode":
                self.mode = setting
                if self._mode_method:
                    setting.config_id = None

    @property
    def choices(self) -> Choices:
        return Choices(self.model.current, self.effort.current, _MODES.get(self.mode.current))

    @property
    def models(self) -> list[Model]:
        return [Model(value, label) for value, label in self.model.names.items()]

    @property
    def modes(self) -> dict[Mode, str]:
        """The agent's id for each of our modes that it offers."""
        return {_MODES[value]: value for value in self.mode.names if value in _MODES}


def _names(values: list[Json], key: str) -> dict[str, str]:
    return {str(value[key]): str(value.get("name") or value[key]) for value in values}
