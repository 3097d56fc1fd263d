import { useEffect, useRef, useState } from "preact/hooks";
import type { Session, SessionList } from "../api/types";
import { unseen } from "../state/attention";
import { route } from "../state/route";
import { groups, learn, listed, loadPage, nextPage, sessions } from "../state/sessions";
import { attempt } from "../state/toast";
import { Button, Link } from "../ui/Button";
import { Await } from "../ui/Failure";
import { ago, folderName, STATES } from "../ui/format";
import { useFetch, useNow, useSettled } from "../ui/hooks";
import { Icon } from "../ui/Icon";
import { Empty, Loading } from "../ui/parts";
import { SessionMenu } from "./SessionMenu";

const PLACES = [
  { view: "terminal", icon: "terminal", name: "Terminal" },
  { view: "diagnostics", icon: "activity", name: "Diagnostics" },
  { view: "settings", icon: "settings", name: "Settings" },
] as const;

function Entries({ members, snippets }: { members: Session[]; snippets?: Record<string, string> }) {
  const now = useNow(60_000);
  const { session: current, view } = route.value;
  return (
    <ul>
      {members.map((session) => {
        const { session_id, name, state, provider, cwd, updated_at } = session;
        const news = unseen.value.has(session_id) && state === "idle";
        return (
          <li key={session_id} class={news ? "entry news" : "entry"}>
            <Link
              to={{ session: session_id }}
              current={current === session_id && view !== "terminal"}
            >
              <span class={`dot ${state}`} />
              <span class="name">{name}</span>
              <span class="age">{ago(updated_at, now)}</span>
              <span class="about">
                {news ? "Finished" : STATES[state]} · {provider} · {folderName(cwd)}
              </span>
              {snippets?.[session_id] && <span class="snippet">{snippets[session_id]}</span>}
            </Link>
            <SessionMenu session={session} label={`Actions for ${name}`} />
          </li>
        );
      })}
    </ul>
  );
}

function Found({ query }: { query: string }) {
  const reply = useFetch<SessionList>("/sessions", { q: query });
  useEffect(() => reply.data && learn(reply.data.sessions), [reply.data]);
  const live = (found: Session[]) =>
    found.flatMap(({ session_id }) => sessions.value.get(session_id) ?? []);
  return (
    <Await reply={reply}>
      {({ sessions: found, snippets }) =>
        found.length ? (
          <Entries members={live(found)} snippets={snippets} />
        ) : (
          <Empty title="Nothing matches" />
        )
      }
    </Await>
  );
}

function All() {
  if (!groups.value.length) {
    if (!listed.value) return <Loading />;
    return (
      <Empty title="No sessions yet">
        <Link to={{ view: "new" }}>Start one</Link>
      </Empty>
    );
  }
  return (
    <>
      {groups.value.map(({ title, members }) => (
        <div key={title}>
          <h2>{title}</h2>
          <Entries members={members} />
        </div>
      ))}
      {nextPage.value && (
        <Button class="quiet" onClick={() => attempt(loadPage(nextPage.value))}>
          Show older sessions
        </Button>
      )}
    </>
  );
}

export function Sidebar() {
  const search = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState("");
  const query = useSettled(typed.trim(), 150);
  useEffect(() => {
    const shortcut = (event: KeyboardEvent) => {
      if (event.key !== "k" || !(event.metaKey || event.ctrlKey)) return;
      event.preventDefault();
      search.current?.select();
    };
    addEventListener("keydown", shortcut);
    return () => removeEventListener("keydown", shortcut);
  }, []);
  return (
    <nav class="sidebar" aria-label="Sessions">
      <div class="brand">
        <span class="logo" />
        <strong>Oysterun</strong>
        <Link class="button" icon="plus" to={{ view: "new" }}>
          New session
        </Link>
      </div>
      <label class="search">
        <Icon name="search" />
        <input
          ref={search}
          type="search"
          aria-label="Search sessions"
          placeholder="Search"
          maxLength={500}
          value={typed}
          onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        />
      </label>
      <div class="scroll">{query ? <Found query={query} /> : <All />}</div>
      <div class="places">
        {PLACES.map(({ view, icon, name }) => (
          <Link to={{ view }} icon={icon} current={route.value.view === view}>
            {name}
          </Link>
        ))}
      </div>
    </nav>
  );
}
