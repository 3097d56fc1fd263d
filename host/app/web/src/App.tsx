import { useEffect, useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { credential, errorBody } from "./api/client";
import { connect, connection } from "./api/live";
import { Diagnostics } from "./screens/Diagnostics";
import { SessionScreen } from "./screens/SessionScreen";
import { Settings } from "./screens/Settings";
import { Sidebar } from "./screens/Sidebar";
import { Welcome } from "./screens/Welcome";
import { Setup } from "./setup/Setup";
import { exchanging } from "./state/login";
import { href, route } from "./state/route";
import { toast } from "./state/toast";
import { TerminalScreen } from "./terminal/TerminalScreen";
import { Button } from "./ui/Button";
import { Failure } from "./ui/Failure";
import { Loading, Page, Prose, TopBar } from "./ui/parts";

const TOAST_MS = 10_000;

function Screen() {
  const { view, session, trace, login } = route.value;
  // A fault in one screen leaves the others, and the way to them, working.
  const [fault] = useErrorBoundary(reportError);
  if (fault) {
    return (
      <>
        <TopBar title="This screen failed" />
        <Page>
          <Failure error={errorBody(fault)} />
        </Page>
      </>
    );
  }
  if (view === "terminal") return <TerminalScreen login={login} session={session} />;
  if (view === "diagnostics") return <Diagnostics trace={trace} />;
  if (view === "settings") return <Settings />;
  return session ? <SessionScreen id={session} changes={view === "changes"} /> : <Setup />;
}

function Toast() {
  const text = toast.value;
  const dismiss = () => {
    toast.value = null;
  };
  useEffect(() => {
    const timer = setTimeout(dismiss, TOAST_MS);
    return () => clearTimeout(timer);
  }, [text]);
  if (!text) return null;
  return (
    <div class="toast" role="alert">
      <span>
        <Prose text={text} />
      </span>
      <Button icon="close" label="Dismiss" onClick={dismiss} />
    </div>
  );
}

function Workspace({ token }: { token: string }) {
  useLayoutEffect(connect, [token]);
  const { view, session } = route.value;
  return (
    <>
      {connection.value === "offline" && (
        <p class="offline" role="alert">
          <span class="spinner" />
          <span>
            The host is not answering. Is <code>oysterun serve</code> running?
          </span>
        </p>
      )}
      {/* A phone has room for one of the two: the list at the root, else the screen. */}
      <div class={view || session ? "workspace" : "workspace root"}>
        <Sidebar />
        <main>
          <Screen key={view === "changes" ? href({ session }) : href(route.value)} />
        </main>
      </div>
      <Toast />
    </>
  );
}

export function App() {
  if (credential.value) return <Workspace token={credential.value.token} />;
  return exchanging.value ? <Loading>Logging in…</Loading> : <Welcome />;
}
