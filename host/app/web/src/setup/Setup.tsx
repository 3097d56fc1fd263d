import { useEffect, useRef } from "preact/hooks";
import type { Mode, Provider, Providers } from "../api/types";
import { LoginLink } from "../chat/Recovery";
import { stages } from "../state/sessions";
import { Button } from "../ui/Button";
import { Await, Failure } from "../ui/Failure";
import { MODES } from "../ui/format";
import { useFetch } from "../ui/hooks";
import { Choice, Loading, Page, Prose, TopBar } from "../ui/parts";
import { Stages } from "../ui/Stages";
import { FolderField } from "./FolderField";
import { Import } from "./Import";
import { cancel, current, edit, form, start } from "./start";

function standing({ available, auth_state, login }: Provider): [look: string, text: string] {
  if (!available) return ["bad", "Not available"];
  if (auth_state === "auth_required") return ["warn", "Not logged in"];
  if (auth_state === "unknown") return ["", "Available"];
  return ["good", login ? `Logged in · ${login}` : "Logged in"];
}

function Agents({ host, chosen }: { host: Providers; chosen: string }) {
  const agents = [
    ...host.providers.map((provider) => [provider.name, ...standing(provider)]),
    ...Object.entries(host.aliases).map(([name, { candidates }]) => [
      name,
      "",
      `Alias: ${candidates.map(({ provider }) => provider).join(" → ")}`,
    ]),
  ];
  return (
    <fieldset>
      <legend>Agent</legend>
      <div class="choices wide">
        {agents.map(([name = "", look, text]) => (
          <Choice
            group="provider"
            chosen={name === chosen}
            onChoose={() => edit({ provider: name })}
          >
            <strong>{name}</strong>
            <small class={look}>{text}</small>
          </Choice>
        ))}
      </div>
    </fieldset>
  );
}

interface TextProps {
  field: "model" | "effort" | "name";
  label: string;
  placeholder: string;
  options?: { id: string; name?: string }[] | undefined;
}

function Text({ field, label, placeholder, options }: TextProps) {
  return (
    <div class="field">
      <label for={field}>{label}</label>
      <input
        id={field}
        type="text"
        list={`${field}-options`}
        placeholder={placeholder}
        autocomplete="off"
        autocapitalize="none"
        maxLength={200}
        value={form.value[field]}
        onInput={({ currentTarget }) => edit({ [field]: currentTarget.value })}
      />
      <datalist id={`${field}-options`}>
        {options?.map(({ id, name }) => (
          <option value={id}>{name}</option>
        ))}
      </datalist>
    </div>
  );
}

function Modes({ modes, chosen, usual }: { modes: Mode[]; chosen: Mode; usual: Mode }) {
  return (
    <fieldset>
      <legend>Mode</legend>
      <div class="choices">
        {modes.map((mode) => (
          <Choice
            group="mode"
            chosen={mode === chosen}
            // Naming even the usual mode would be refused by an agent that has none.
            onChoose={() => edit({ mode: mode === usual ? "" : mode })}
          >
            {MODES[mode].label}
          </Choice>
        ))}
      </div>
      <small class={chosen === "full_access" ? "warn" : ""}>{MODES[chosen].meaning}</small>
    </fieldset>
  );
}

function Progress() {
  const box = useRef<HTMLDivElement>(null);
  const { request_id, status, error } = current.value ?? {};
  const own = stages.value.filter((stage) => stage.request_id === request_id);
  useEffect(() => void box.current?.scrollIntoView({ block: "nearest" }), [status, own.length]);
  if (!status) return null;
  return (
    <div class="progress" ref={box}>
      {error && (
        <Failure error={error}>
          {error.code === "provider_authentication_failed" && error.provider && (
            <LoginLink provider={error.provider} />
          )}
        </Failure>
      )}
      {status === "cancelled" ? (
        <p role="status">The start was cancelled.</p>
      ) : (
        <Stages stages={own} />
      )}
    </div>
  );
}

function SetupForm({ host }: { host: Providers }) {
  const values = form.value;
  const names = [...host.providers.map(({ name }) => name), ...Object.keys(host.aliases)];
  const chosen = names.includes(values.provider) ? values.provider : host.default_provider;
  const provider = host.providers.find(({ name }) => name === chosen);
  const modes = provider?.modes.length ? provider.modes : (Object.keys(MODES) as Mode[]);
  const mode = modes.find((offered) => offered === values.mode);
  const status = current.value?.status;
  const starting = status === "running" || status === "cancelling";
  function submit(event: Event) {
    event.preventDefault();
    if (!starting) void start({ provider: chosen, mode: mode ?? "" });
  }
  return (
    <form class="setup" onSubmit={submit}>
      <Agents host={host} chosen={chosen} />
      {provider?.problem && (
        <p class="card attention">
          <span>
            <Prose text={provider.problem} />
          </span>
        </p>
      )}
      {provider?.available && provider.auth_state === "auth_required" && (
        <div class="card attention inline">
          <p>A session can start, but it cannot answer until you log in.</p>
          <LoginLink provider={chosen} />
        </div>
      )}
      <FolderField value={values.cwd} onChange={(cwd) => edit({ cwd })} />
      <Modes modes={modes} chosen={mode ?? host.default_mode} usual={host.default_mode} />
      <div class="columns">
        <Text field="model" label="Model" placeholder="Default" options={provider?.models} />
        <Text
          field="effort"
          label="Effort"
          placeholder="Default"
          options={provider?.efforts.map((id) => ({ id }))}
        />
        <Text field="name" label="Name" placeholder="Optional" />
      </div>
      <label class="check">
        <input
          type="checkbox"
          checked={values.trust ?? false}
          onChange={({ currentTarget }) => edit({ trust: currentTarget.checked })}
        />
        <span>
          Trust this folder
          <small>Loads its own hooks, MCP servers and permission rules, now and later.</small>
        </span>
      </label>
      <div class="actions">
        <Button class="primary large" submit disabled={starting}>
          Start session
        </Button>
        {starting ? (
          <>
            <Button class="large" onClick={cancel}>
              Cancel
            </Button>
            <Loading>{status === "running" ? "Starting…" : "Cancelling…"}</Loading>
          </>
        ) : (
          provider?.available && <Import provider={chosen} />
        )}
      </div>
      <Progress />
    </form>
  );
}

export function Setup() {
  const reply = useFetch<Providers>("/providers");
  return (
    <>
      <TopBar title="Session Setup" />
      <Page>
        <Await reply={reply}>{(host) => <SetupForm host={host} />}</Await>
      </Page>
    </>
  );
}
