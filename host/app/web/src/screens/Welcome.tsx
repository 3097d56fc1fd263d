import { useState } from "preact/hooks";
import { logIn, loginError } from "../state/login";
import { Code } from "../text/Code";
import { Button } from "../ui/Button";

/** What a browser without a credential sees. */
export function Welcome() {
  const [pasted, setPasted] = useState("");
  function submit(event: Event) {
    event.preventDefault();
    void logIn(pasted.trim().replace(/^.*code=/, ""));
  }
  return (
    <main class="welcome">
      <span class="logo" />
      <h1>Log in to Oysterun</h1>
      {loginError.value && (
        <p class="failure" role="alert">
          {loginError.value.message}
        </p>
      )}
      <p>Run this on the host's machine. It opens a link that logs one browser in, once.</p>
      <Code code="oysterun open" caption="Terminal" />
      <p>
        For a phone, run <code>oysterun open --qr</code> and scan the code.
      </p>
      <form class="joined" onSubmit={submit}>
        <input
          type="text"
          aria-label="Login link"
          placeholder="Or paste the link here"
          autocomplete="off"
          value={pasted}
          onInput={({ currentTarget }) => setPasted(currentTarget.value)}
        />
        <Button submit disabled={!pasted.trim()}>
          Log in
        </Button>
      </form>
    </main>
  );
}
