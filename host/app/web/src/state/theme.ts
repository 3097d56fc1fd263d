import { stored } from "./stored";

export const THEMES = { system: "System", light: "Light", dark: "Dark" };

export const theme = stored<keyof typeof THEMES>("theme", "system");

theme.subscribe((chosen) => {
  document.documentElement.dataset.theme = chosen;
});
