import type { Stage } from "../api/types";
import { milliseconds } from "./format";
import { Mark } from "./Icon";

const OUTCOMES = { running: "busy", passed: "good", failed: "bad" } as const;

const MEANINGS: Record<string, string> = {
  command_resolution: "Find the command",
  credentials: "Check credentials",
  codex_app_server_initialize: "Check that Codex answers",
  claude_acp_package_readiness: "Check the adapter",
  claude_auth_status: "Check the login",
  initialize: "Start the agent",
  "thread/start": "Open a conversation",
  "session/new": "Open a conversation",
  "thread/resume": "Load the conversation",
  "session/load": "Load the conversation",
  model: "Set the model",
  mode: "Set the mode",
  binding: "Bind the room",
  history: "Save the session",
};

/** The stages of one start, as they happen. */
export function Stages({ stages }: { stages: Stage[] }) {
  if (!stages.length) return null;
  const several = new Set(stages.map(({ provider }) => provider)).size > 1;
  return (
    <ol class="stages" aria-label="Stages">
      {stages.map(({ name, provider, status, duration_ms }) => (
        <li>
          <Mark outcome={OUTCOMES[status]} label={status} />
          <span>{MEANINGS[name]}</span>
          <code>{several ? `${provider}: ${name}` : name}</code>
          <span class="time">{duration_ms !== null && milliseconds(duration_ms)}</span>
        </li>
      ))}
    </ol>
  );
}
