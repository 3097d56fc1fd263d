import { signal } from "@preact/signals";
import { explain, post, randomId } from "../api/client";
import type { Image } from "../api/types";
import { load, save } from "../state/stored";
import { readImage } from "./images";

interface Outgoing {
  text: string;
  /** Sending the same text again keeps its id, so a reply that was lost cannot double it. */
  id?: string;
}

const drafts = new Map<string, Draft>();

/** What the user is writing to one session. Text is kept until the host has stored it. */
export class Draft {
  readonly text = signal("");
  readonly images = signal<Image[]>([]);
  readonly problem = signal("");

  private unconfirmed: Outgoing | undefined;
  private sending: Outgoing[] = [];
  private queue = Promise.resolve();

  static of(session: string): Draft {
    const draft = drafts.get(session) ?? new Draft(session);
    drafts.set(session, draft);
    return draft;
  }

  private constructor(private readonly session_id: string) {
    this.unconfirmed = load<Outgoing>(`draft.${session_id}`, { text: "" });
    this.text.value = this.unconfirmed.text;
  }

  get empty(): boolean {
    return !this.text.value.trim() && !this.images.value.length;
  }

  write(text: string): void {
    this.text.value = text;
    const all = [...this.sending.map((message) => message.text), text].filter(Boolean).join("\n");
    const id = [...this.sending, this.unconfirmed].find((message) => message?.text === all)?.id;
    save(`draft.${this.session_id}`, all ? { text: all, id } : null);
  }

  async attach(files: Iterable<File>): Promise<void> {
    const problems = [];
    for (const file of [...files]) {
      try {
        const image = await readImage(file, this.images.value);
        this.setImages([...this.images.value, image]);
      } catch (error) {
        problems.push(explain(error));
      }
    }
    this.problem.value = problems.join(" ");
  }

  setImages(images: Image[]): void {
    this.images.value = images;
    this.unconfirmed = undefined;
  }

  /** The host has this message, so it is a draft no longer. */
  confirm(id: string): void {
    if (this.unconfirmed?.id === id && this.unconfirmed.text === this.text.peek()) {
      this.problem.value = "";
      this.setImages([]);
      this.write("");
    } else if (this.sending.some((message) => message.id === id)) {
      this.sending = this.sending.filter((message) => message.id !== id);
      this.write(this.text.peek());
    }
  }

  /** Clears the draft at once, and puts it back if the host does not take it. */
  send(steer: boolean): void {
    if (this.empty) return;
    const [text, images] = [this.text.value, this.images.value];
    const id = (this.unconfirmed?.text === text && this.unconfirmed.id) || randomId();
    this.sending.push({ text, id });
    this.problem.value = "";
    this.setImages([]);
    this.write("");
    // One at a time, so that messages arrive in the order in which they were written.
    this.queue = this.queue.then(async () => {
      const { session_id } = this;
      try {
        await post("/session/send", { session_id, text, images, message_id: id, steer });
        this.confirm(id);
      } catch (error) {
        if (this.sending[0]?.id !== id) return; // Its event came, though its reply did not.
        this.setImages([...images, ...this.images.value]);
        this.unconfirmed = this.sending.shift();
        this.problem.value = `Not sent. ${explain(error)}`;
        this.write([text, this.text.value].filter(Boolean).join("\n"));
      }
    });
  }
}
