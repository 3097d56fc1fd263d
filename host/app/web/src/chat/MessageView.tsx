import { useState } from "preact/hooks";
import type { Image, Session } from "../api/types";
import { act, isBusy } from "../state/sessions";
import { Button } from "../ui/Button";
import { plural } from "../ui/format";
import { useFetch } from "../ui/hooks";
import { Dialog } from "../ui/parts";
import { imageUrl } from "./images";
import type { Message } from "./timeline";

function Pictures({ message, session }: Props) {
  const query = { session_id: session, message_id: message.message_id };
  const { data } = useFetch<{ images: Image[] }>("/session/images", query);
  const [enlarged, setEnlarged] = useState<Image | null>(null);
  return (
    <div class="pictures">
      {data?.images.map((image, index) => (
        <button type="button" onClick={() => setEnlarged(image)}>
          <img src={imageUrl(image)} alt={`Attachment ${index + 1}`} />
        </button>
      )) ?? plural(message.images, "image")}
      {enlarged && (
        <Dialog title="Attachment" onClose={() => setEnlarged(null)}>
          <img src={imageUrl(enlarged)} alt="The attachment, enlarged" />
        </Dialog>
      )}
    </div>
  );
}

interface Props {
  message: Message;
  session: string;
}

export function MessageView({ message, session }: Props) {
  return (
    <div class="message">
      {message.images > 0 && <Pictures message={message} session={session} />}
      {message.text && <div class="bubble">{message.text}</div>}
      {message.steered && <span class="status">Steered into the turn</span>}
    </div>
  );
}

/** A message whose turn has not come. */
export function WaitingMessage({ message, session }: { message: Message; session: Session }) {
  const { message_id } = message;
  const held = session.held.includes(message_id);
  const tell = (verb: string) => () => act(verb, session.session_id, { message_id });
  return (
    <div class="row waiting-message">
      <MessageView message={message} session={session.session_id} />
      {(held || isBusy(session)) && (
        <div class="status">
          {held ? "Held" : "Queued"}
          {held && (
            <Button class="small" onClick={tell("release")}>
              Send now
            </Button>
          )}
          <Button class="small" onClick={tell("withdraw")}>
            Withdraw
          </Button>
        </div>
      )}
    </div>
  );
}
