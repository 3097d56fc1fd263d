import { useEffect, useRef, useState } from "preact/hooks";
import { restart } from "../state/restarts";
import { go } from "../state/route";
import { Button, CopyButton, Link } from "../ui/Button";
import { Failure } from "../ui/Failure";
import { TopBar } from "../ui/parts";
import type { Shell, Status } from "./shell";

/** The keys that a phone's keyboard lacks. */
const KEYS = {
  Esc: "\x1b",
  Tab: "\t",
  "Ctrl-C": "\x03",
  "Ctrl-D": "\x04",
  "←": "{}D",
  "↓": "{}B",
  "↑": "{}A",
  "→": "{}C",
};

const NOT_LOADED = {
  code: "app_error",
  message: "The terminal could not be loaded.",
  hint: "Reload the page: the host may be offline, or may have been updated.",
};

interface Props {
  login: string | undefined;
  session: string | undefined;
}

function AfterLogin({ login, session }: Props) {
  function back() {
    go({ session });
    if (session) void restart(session);
  }
  return (
    <div class="strip attention">
      <p>Finish logging in to {login} below, then go on here.</p>
      {session ? (
        <Button class="primary" icon="restart" onClick={back}>
          Restart session
        </Button>
      ) : (
        <Link class="button primary" to={{ view: "new" }}>
          Session Setup
        </Link>
      )}
    </div>
  );
}

export function TerminalScreen({ login, session }: Props) {
  const screen = useRef<HTMLDivElement>(null);
  const keys = useRef<HTMLDivElement>(null);
  const shell = useRef<Shell | null>(null);
  const [status, setStatus] = useState<Status>({ type: "connecting" });
  const [link, setLink] = useState<string | undefined>(undefined);
  const [opened, setOpened] = useState(0);

  useEffect(() => {
    let wanted = true;
    setStatus({ type: "connecting" });
    import("./shell").then(
      ({ openShell }) => {
        if (!wanted || !screen.current) return;
        shell.current = openShell(screen.current, { login, onStatus: setStatus, onLink: setLink });
      },
      () => setStatus({ type: "error", error: NOT_LOADED }),
    );
    return () => {
      wanted = false;
      shell.current?.close();
      shell.current = null;
    };
  }, [login, opened]);

  const detail = {
    connecting: "Connecting…",
    attached: "Connected",
    exit: "The shell has ended",
    error: "Not connected",
  }[status.type];
  return (
    <>
      <TopBar title="Terminal" detail={<span role="status">{detail}</span>} back={{ session }}>
        <span class="keyboard-only">
          <kbd>Shift+Esc</kbd> to leave
        </span>
        {(status.type === "exit" || status.type === "error") && (
          <Button class="primary" onClick={() => setOpened(opened + 1)}>
            New terminal
          </Button>
        )}
      </TopBar>
      {login && <AfterLogin login={login} session={session} />}
      {status.type === "error" && <Failure error={status.error} />}
      <section
        class="console"
        aria-label="Terminal"
        onKeyDown={({ shiftKey, key }) => shiftKey && key === "Escape" && keys.current?.focus()}
      >
        <div ref={screen} />
      </section>
      {/* Always there: were it to come and go, each link would resize the terminal. */}
      <div class="strip link" ref={keys} tabIndex={-1}>
        {link ? (
          <>
            <a href={link} target="_blank" rel="noopener noreferrer">
              {link}
            </a>
            <CopyButton text={link}>Copy link</CopyButton>
          </>
        ) : (
          <p class="muted">The latest link on the screen appears here, whole.</p>
        )}
      </div>
      <div class="keys">
        {Object.entries(KEYS).map(([name, key]) => (
          <Button onClick={() => shell.current?.press(key)}>{name}</Button>
        ))}
        <Button onClick={() => shell.current?.paste(prompt("Paste here") ?? "")}>Paste</Button>
      </div>
    </>
  );
}
