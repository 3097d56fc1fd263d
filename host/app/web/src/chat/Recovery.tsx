/** Ways out for a session that is logged out, has failed or is restarting. */

import type { ErrorBody, Session } from "../api/types";
import { restart, restarts, setRestart } from "../state/restarts";
import { sessions, stages } from "../state/sessions";
import { Button, Link } from "../ui/Button";
import { Failure } from "../ui/Failure";
import { Loading } from "../ui/parts";
import { Stages } from "../ui/Stages";

export function LoginLink({ provider, session }: { provider: string; session?: string }) {
  return (
    <Link
      class="button primary"
      icon="terminal"
      to={{ view: "terminal", login: provider, session }}
    >
      Log in to {provider}
    </Link>
  );
}

/** Offered only while the session is still down: later, it would throw a good context away. */
export function Remedy({ error, session }: { error: ErrorBody; session: string }) {
  const state = sessions.value.get(session)?.state;
  if (error.code !== "provider_resume_unavailable" || state !== "failed") return null;
  return (
    <Button class="primary" onClick={() => restart(session, true)}>
      Restart without its context
    </Button>
  );
}

export function Recovery({ session, shown }: { session: Session; shown?: ErrorBody | undefined }) {
  const { session_id, provider, state, auth_state } = session;
  const status = restarts.value[session_id];
  const again = (
    <Button icon="restart" onClick={() => restart(session_id)}>
      Restart session
    </Button>
  );
  if (status === "running" || state === "starting") {
    const own = stages.value.filter(
      (stage) => stage.session_id === session_id && !stage.request_id,
    );
    return (
      <div class="card">
        <Loading>Starting {provider}…</Loading>
        <Stages stages={own.filter(({ attempt_id }) => attempt_id === own.at(-1)?.attempt_id)} />
      </div>
    );
  }
  // The conversation may end with this very error.
  if (status && !(status.trace_id && status.trace_id === shown?.trace_id)) {
    return (
      <Failure error={status}>
        <Remedy error={status} session={session_id} />
        <Button onClick={() => setRestart(session_id)}>Dismiss</Button>
      </Failure>
    );
  }
  if (auth_state === "auth_required") {
    return (
      <section class="card attention" aria-label="Login needed">
        <p>
          <strong>{provider} is not logged in.</strong> Log in from the terminal, then restart the
          session.
        </p>
        <div class="actions">
          <LoginLink provider={provider} session={session_id} />
          {again}
        </div>
      </section>
    );
  }
  if (state !== "failed") return null;
  return (
    <div class="card inline">
      <p>The agent is not running. Restart it, or just send a message.</p>
      {again}
    </div>
  );
}
