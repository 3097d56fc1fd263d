import { useLayoutEffect, useMemo } from "preact/hooks";
import type { Session } from "../api/types";
import { Chat } from "../chat/Chat";
import { Draft } from "../chat/draft";
import { Feed } from "../chat/feed";
import { learn, sessions } from "../state/sessions";
import { Folder } from "../text/paths";
import { Link } from "../ui/Button";
import { Failure } from "../ui/Failure";
import { STATES } from "../ui/format";
import { useFetch } from "../ui/hooks";
import { Empty, Loading, Page, TopBar } from "../ui/parts";
import { Changes } from "./Changes";
import { SessionMenu } from "./SessionMenu";

/** A session that the list does not hold: it is old, deleted, or the list has yet to come. */
function Unlisted({ id }: { id: string }) {
  const { data, error } = useFetch<Session>("/session/status", { session_id: id });
  useLayoutEffect(() => data && learn([data]), [data]);
  return (
    <>
      <TopBar title="Session" />
      <Page>
        {error?.code === "not_found" ? (
          <Empty title="This session does not exist">
            <p>It may have been deleted.</p>
          </Empty>
        ) : error ? (
          <Failure error={error} />
        ) : (
          <Loading />
        )}
      </Page>
    </>
  );
}

export function SessionScreen({ id, changes }: { id: string; changes: boolean }) {
  // Begun here, the conversation loads beside the session itself, and stays through Changes.
  const feed = useMemo(() => new Feed(id, (message) => Draft.of(id).confirm(message)), [id]);
  useLayoutEffect(() => () => feed.close(), [feed]);
  const session = sessions.value.get(id);
  if (!session) return <Unlisted id={id} />;
  const detail = (
    <>
      <span class={`dot ${session.state}`} />
      <span class="state">{STATES[session.state]}</span>
      <span>· {session.provider} ·</span>
      <span class="folder" title={session.cwd}>
        <bdi>{session.cwd}</bdi>
      </span>
    </>
  );
  return (
    <>
      <TopBar title={session.name} detail={detail} back={changes ? { session: id } : {}}>
        <nav class="tabs" aria-label="Views">
          <Link to={{ session: id }} current={!changes}>
            Chat
          </Link>
          <Link to={{ session: id, view: "changes" }} current={changes} icon="diff">
            <span>Changes</span>
          </Link>
        </nav>
        <SessionMenu session={session} label="Session actions" />
      </TopBar>
      <Folder.Provider value={session.cwd}>
        {changes ? <Changes session={session} /> : <Chat session={session} feed={feed} />}
      </Folder.Provider>
    </>
  );
}
