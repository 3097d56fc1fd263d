import { useState } from "preact/hooks";
import type { Conversation } from "../api/types";
import { Button } from "../ui/Button";
import { Await } from "../ui/Failure";
import { dateTime } from "../ui/format";
import { useFetch } from "../ui/hooks";
import { Dialog, Empty } from "../ui/parts";
import { edit, form } from "./start";

function Picker({ provider, onClose }: { provider: string; onClose: () => void }) {
  const reply = useFetch<{ conversations: Conversation[] }>("/provider/conversations", {
    provider,
  });
  function pick(conversation: Conversation) {
    edit({ conversation, cwd: conversation.cwd });
    onClose();
  }
  return (
    <Dialog title={`Conversations in ${provider}`} onClose={onClose}>
      <div class="folders">
        <Await reply={reply}>
          {({ conversations }) =>
            conversations.length ? (
              conversations.map((conversation) => (
                <Button class="quiet" onClick={() => pick(conversation)}>
                  <span>
                    {conversation.title}
                    <small>
                      {conversation.cwd}
                      {conversation.updated_at && ` · ${dateTime(conversation.updated_at)}`}
                    </small>
                  </span>
                </Button>
              ))
            ) : (
              <Empty title="None yet">
                <p>Conversations begun in {provider}'s own terminal appear here.</p>
              </Empty>
            )
          }
        </Await>
      </div>
    </Dialog>
  );
}

/** Continues a copy of a conversation that was begun in the agent's own terminal. */
export function Import({ provider }: { provider: string }) {
  const [picking, setPicking] = useState(false);
  const { conversation } = form.value;
  return (
    <>
      {conversation ? (
        <Button class="quiet" icon="close" onClick={() => edit({ conversation: undefined })}>
          Continuing “{conversation.title}”
        </Button>
      ) : (
        <Button class="quiet" onClick={() => setPicking(true)}>
          Continue a conversation…
        </Button>
      )}
      {picking && <Picker provider={provider} onClose={() => setPicking(false)} />}
    </>
  );
}
