import { useLayoutEffect, useState } from "preact/hooks";
import { connection } from "../api/live";
import type { Offer, Session } from "../api/types";
import { act } from "../state/sessions";
import { Failure } from "../ui/Failure";
import { folderName, headline, STATES, span } from "../ui/format";
import { useFetch, useNow } from "../ui/hooks";
import { Empty, Loading } from "../ui/parts";
import { ApprovalCard } from "./ApprovalCard";
import { Composer } from "./Composer";
import { Draft } from "./draft";
import type { Feed } from "./feed";
import { WaitingMessage } from "./MessageView";
import { QuestionCard } from "./QuestionCard";
import { Recovery } from "./Recovery";
import { Scroller } from "./Scroller";
import { Switches } from "./Switches";

const SILENCE_SHOWN_MS = 10_000;

interface Props {
  session: Session;
  feed: Feed;
}

function Activity({ feed }: { feed: Feed }) {
  const now = useNow(1000);
  const { began, plan } = feed.timeline ?? {};
  const silence = now - feed.heard;
  const step = plan?.steps.find(({ status }) => status === "in_progress");
  return (
    <p class="activity">
      <span class="spinner" />
      <span>
        {step?.text ?? "Working"}
        {began && ` · ${span(now - Date.parse(began))}`}
        {silence >= SILENCE_SHOWN_MS && <span class="warn"> · silent for {span(silence)}</span>}
      </span>
      <span class="keyboard-only">
        <kbd>Esc</kbd> to interrupt
      </span>
    </p>
  );
}

function Conversation({ session, feed, jumps }: Props & { jumps: number }) {
  const { timeline } = feed;
  if (!timeline) {
    const error = feed.error.value;
    return <div class="scroller centre">{error ? <Failure error={error} /> : <Loading />}</div>;
  }
  const { rows, waiting } = timeline;
  const error = rows.slice(-2).findLast((row) => row.type === "error")?.error;
  return (
    <Scroller feed={feed} rows={rows} session={session.session_id} jumps={jumps}>
      {!rows.length && !waiting.size && !feed.hasOlder && (
        <Empty title={`What shall we do in ${folderName(session.cwd)}?`}>
          <p>Type / for commands. Paste or drop images to attach them.</p>
        </Empty>
      )}
      {session.state === "working" && connection.value === "online" && <Activity feed={feed} />}
      {[...waiting].map(([id, message]) => (
        <WaitingMessage key={id} message={message} session={session} />
      ))}
      <Recovery session={session} shown={error} />
    </Scroller>
  );
}

function Requests({ session: { session_id }, feed }: Props) {
  const { timeline } = feed;
  return (
    <div class="requests">
      {[...(timeline?.open ?? [])].map(([id, request], index) => {
        const shared = { session: session_id, first: index === 0 };
        return request.type === "approval" ? (
          <ApprovalCard
            key={id}
            approval={request}
            tool={timeline?.tool(request.tool_id)}
            {...shared}
          />
        ) : (
          <QuestionCard key={id} question={request} {...shared} />
        );
      })}
    </div>
  );
}

function useDroppedFiles(draft: Draft): void {
  useLayoutEffect(() => {
    const listening = new AbortController();
    const take = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      if (event.type === "drop") void draft.attach(event.dataTransfer.files);
    };
    addEventListener("dragover", take, { signal: listening.signal });
    addEventListener("drop", take, { signal: listening.signal });
    return () => listening.abort();
  }, [draft]);
}

export function Chat({ session, feed }: Props) {
  const { session_id, state, model } = session;
  const draft = Draft.of(session_id);

  useDroppedFiles(draft);
  const [jumps, setJumps] = useState(0);
  // An agent may announce its commands some time after it starts, so ask again at each slash.
  const [slashes, setSlashes] = useState(0);
  useLayoutEffect(
    () => draft.text.subscribe((text) => text === "/" && setSlashes((count) => count + 1)),
    [draft],
  );
  const version = `${state === "idle"} ${model} ${slashes}`;
  const offer = useFetch<Offer>("/session/offer", { session_id }, version).data;
  const previous = () => feed.timeline?.rows.findLast((row) => row.type === "user_message")?.text;

  function onSend(text: string) {
    setJumps(jumps + 1);
    // Sessions in one folder would all bear its name, so the first message names the session.
    const first = feed.timeline?.waiting.size === 0 && !feed.hasOlder && previous() === undefined;
    const name = headline(text);
    if (first && name && session.name === folderName(session.cwd))
      void act("update", session_id, { name });
  }

  return (
    <>
      <Conversation session={session} feed={feed} jumps={jumps} />
      <div class="dock">
        <Requests session={session} feed={feed} />
        <Composer
          session={session}
          draft={draft}
          commands={offer?.commands ?? []}
          previous={previous}
          onSend={onSend}
        >
          <Switches session={session} offer={offer} feed={feed} />
        </Composer>
      </div>
      <p class="unseen" role="status">
        {STATES[state]}
      </p>
    </>
  );
}
