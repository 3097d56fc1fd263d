import { credential, refuse } from "./client";

const UNAUTHORIZED = 4401;
const FIRST_DELAY_MS = 250;
const LAST_DELAY_MS = 5000;

interface Options {
  /** Fields to send with the token, each time that it connects. */
  greeting?: () => object;
  /** For a peer that sends heartbeats: this much silence means that the link is dead. */
  silenceMs?: number;
  onMessage: (data: string | ArrayBuffer) => void;
  onDown: () => void;
}

/** An authenticated WebSocket to the host that reconnects until it is closed. */
export class Socket {
  private socket: WebSocket | null = null;
  private timer: number | undefined;
  private delay = FIRST_DELAY_MS;
  private heard = 0;
  private readonly closed = new AbortController();

  constructor(
    private readonly path: string,
    private readonly options: Options,
  ) {
    const { signal } = this.closed;
    addEventListener("online", () => this.wake(), { signal });
    document.addEventListener("visibilitychange", () => this.wake(), { signal });
    this.connect();
  }

  send(data: string | Uint8Array<ArrayBuffer>): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(data);
  }

  tell(message: object): void {
    this.send(JSON.stringify(message));
  }

  close(): void {
    this.closed.abort();
    this.release();
  }

  private connect(): void {
    this.release();
    const token = credential.peek()?.token;
    const socket = new WebSocket(location.origin.replace(/^http/, "ws") + this.path);
    this.socket = socket;
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.tell({ type: "auth", token, ...this.options.greeting?.() });
    socket.onmessage = ({ data }) => {
      this.delay = FIRST_DELAY_MS;
      this.expectMore();
      this.options.onMessage(data);
    };
    socket.onclose = ({ code }) => (code === UNAUTHORIZED ? refuse(token) : this.retry());
    this.expectMore();
  }

  private expectMore(): void {
    this.heard = Date.now();
    clearTimeout(this.timer);
    const { silenceMs } = this.options;
    if (silenceMs) this.timer = setTimeout(() => this.retry(), silenceMs);
  }

  /** Gives this connection up, and makes another. */
  retry(): void {
    if (this.closed.signal.aborted) return;
    this.release();
    this.timer = setTimeout(() => this.connect(), this.delay);
    this.delay = Math.min(this.delay * 1.5, LAST_DELAY_MS);
    this.options.onDown();
  }

  /** Timers stand still while a device sleeps, so ask the wall clock how long it has been. */
  private wake(): void {
    const silent = Date.now() - this.heard > (this.options.silenceMs ?? Infinity);
    if (document.hidden || (this.socket && !silent)) return;
    this.options.onDown();
    this.connect();
  }

  private release(): void {
    clearTimeout(this.timer);
    if (!this.socket) return;
    this.socket.onopen = this.socket.onmessage = this.socket.onclose = null;
    this.socket.close();
    this.socket = null;
  }
}
