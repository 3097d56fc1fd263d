import { useState } from "preact/hooks";
import { credential, post } from "../api/client";
import { notifying } from "../state/attention";
import { THEMES, theme } from "../state/theme";
import { attempt, toast } from "../state/toast";
import { Code } from "../text/Code";
import { Button } from "../ui/Button";
import { Await } from "../ui/Failure";
import { dateTime } from "../ui/format";
import { useFetch } from "../ui/hooks";
import { Choice, Page, TopBar } from "../ui/parts";

interface Listing {
  credentials: { credential_id: string; label: string; created_at: string }[];
  links: { credential_id: string; expires_at: string }[];
}

interface LoginLink {
  url: string;
  public_url: string | null;
  expires_at: string;
}

function Notifications() {
  const possible = isSecureContext && "Notification" in globalThis;
  async function choose(field: HTMLInputElement) {
    const wanted = field.checked;
    notifying.value = wanted && (await Notification.requestPermission()) === "granted";
    field.checked = notifying.value;
    if (wanted && !notifying.value) {
      toast.value =
        "The browser blocks this page's notifications. Allow them in its site settings.";
    }
  }
  return (
    <label class="check">
      <input
        type="checkbox"
        disabled={!possible}
        checked={notifying.value}
        onChange={({ currentTarget }) => choose(currentTarget)}
      />
      <span>
        Notify me when an agent needs an answer or has finished
        <small>
          {possible
            ? "While a tab of this app is open in a desktop browser."
            : "Needs a desktop browser, and HTTPS or localhost."}
        </small>
      </span>
    </label>
  );
}

function Devices() {
  const [link, setLink] = useState<LoginLink | null>(null);
  const reply = useFetch<Listing>("/auth/credentials", {}, link);
  const own = credential.value?.credential_id;
  async function revoke(credential_id: string) {
    await post("/auth/revoke", { credential_id });
    if (credential_id === own) credential.value = null;
    else reply.reload();
  }
  return (
    <>
      <div class="section-head">
        <h2>Logged-in browsers</h2>
        <Button
          icon="plus"
          onClick={() => attempt(post<LoginLink>("/auth/code", {}).then(setLink))}
        >
          New login link
        </Button>
      </div>
      {link && (
        <Code
          code={link.public_url ?? link.url}
          caption={`Works once, until ${dateTime(link.expires_at)}`}
        />
      )}
      <Await reply={reply}>
        {({ credentials, links }) => (
          <ul class="list">
            {credentials.map(({ credential_id, label, created_at }) => (
              <li key={credential_id}>
                <div>
                  {label} {credential_id === own && <span class="tag">This browser</span>}
                  <small>Since {dateTime(created_at)}</small>
                </div>
                <Button onClick={() => attempt(revoke(credential_id))}>
                  {credential_id === own ? "Log out" : "Revoke"}
                </Button>
              </li>
            ))}
            {links.map(({ credential_id, expires_at }) => (
              <li key={credential_id}>
                <div>
                  An unused login link<small>Until {dateTime(expires_at)}</small>
                </div>
                <Button onClick={() => attempt(revoke(credential_id).then(() => setLink(null)))}>
                  Revoke
                </Button>
              </li>
            ))}
          </ul>
        )}
      </Await>
    </>
  );
}

export function Settings() {
  return (
    <>
      <TopBar title="Settings" />
      <Page>
        <fieldset>
          <legend>Theme</legend>
          <div class="choices">
            {Object.entries(THEMES).map(([value, name]) => (
              <Choice
                group="theme"
                chosen={theme.value === value}
                onChoose={() => {
                  theme.value = value as keyof typeof THEMES;
                }}
              >
                {name}
              </Choice>
            ))}
          </div>
        </fieldset>
        <Notifications />
        <Devices />
      </Page>
    </>
  );
}
