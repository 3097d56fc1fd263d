import { render } from "preact";
import { App } from "./App";
import { watchForNews } from "./state/attention";
import { watchForCodes } from "./state/login";

// Safari lays its keyboard over the page. Shrink the app, so that the composer stays in view.
visualViewport?.addEventListener("resize", () => {
  const covered = visualViewport?.scale === 1 && visualViewport.height < innerHeight - 1;
  document.body.style.height = covered ? `${visualViewport?.height}px` : "";
  if (covered) scrollTo(0, 0);
});

watchForCodes();
watchForNews();
render(<App />, document.getElementById("app") as HTMLElement);
