import { useState } from "preact/hooks";
import type { Offer, Session } from "../api/types";
import { act } from "../state/sessions";
import { compact, MODES } from "../ui/format";
import type { Feed } from "./feed";

interface SwitchProps {
  session: Session;
  field: "mode" | "model" | "effort";
  label: string;
  options: { id: string; name: string }[];
}

/** Shows what the agent has confirmed, so a switch that it refuses springs back. */
function Switch({ session, field, label, options }: SwitchProps) {
  const [asked, setAsked] = useState<string | null>(null);
  const value = asked ?? session[field] ?? "";
  if (!options.length && !value) return null;
  const known = options.find(({ id }) => id === value);
  // Side by side on a phone, "Default (recommended)" and "Default effort" would be cut alike.
  const shown = !value || value === "default" ? label : (known?.name ?? value);
  async function choose(choice: string) {
    setAsked(choice);
    await act("update", session.session_id, { [field]: choice });
    setAsked(null);
  }
  return (
    <span class={`switch ${value === "full_access" ? "warn" : ""}`} title={label}>
      <span aria-hidden="true">{shown}</span>
      <select aria-label={label} value={value} onChange={(e) => choose(e.currentTarget.value)}>
        {!known && (
          <option value={value} disabled>
            {value || "Default"}
          </option>
        )}
        {options.map(({ id, name }) => (
          <option value={id}>{name}</option>
        ))}
      </select>
    </span>
  );
}

function Usage({ feed }: { feed: Feed }) {
  const usage = feed.timeline?.usage;
  if (!usage) return null;
  const { input_tokens, output_tokens, context_used, context_size } = usage;
  const tokens = [
    input_tokens != null && `${compact(input_tokens)} in`,
    output_tokens != null && `${compact(output_tokens)} out`,
  ].filter(Boolean);
  if (context_used == null || !context_size) return <span class="usage">{tokens.join(" · ")}</span>;
  const percent = Math.min(100, Math.round((100 * context_used) / context_size));
  const context = `${compact(context_used)} of ${compact(context_size)} tokens of context used`;
  const label = [context, ...tokens].join(" · ");
  return (
    <span
      class={`usage ${percent >= 80 ? "warn" : ""}`}
      role="img"
      aria-label={label}
      title={label}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <circle cx="8" cy="8" r="6" />
        <circle cx="8" cy="8" r="6" pathLength={100} stroke-dasharray={`${percent} 100`} />
      </svg>
      {percent}%
    </span>
  );
}

export function Switches(props: { session: Session; offer: Offer | undefined; feed: Feed }) {
  const { session, offer } = props;
  const modes = offer?.modes.length || !session.mode ? (offer?.modes ?? []) : [session.mode];
  const efforts = offer?.efforts.map((id) => ({ id, name: id })) ?? [];
  return (
    <div class="switches">
      <Switch
        session={session}
        field="mode"
        label="Mode"
        options={modes.map((id) => ({ id, name: MODES[id].label }))}
      />
      <Switch session={session} field="model" label="Model" options={offer?.models ?? []} />
      <Switch session={session} field="effort" label="Effort" options={efforts} />
      <Usage feed={props.feed} />
    </div>
  );
}
