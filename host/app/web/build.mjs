// Bundles the app into ../static: hashed files, a gzipped copy of each, and the page that names them.
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const here = fileURLToPath(new URL(".", import.meta.url));
const outdir = join(here, "../static");
const publicPath = "/app/static";

const { outputFiles, metafile } = await build({
  absWorkingDir: here,
  entryPoints: ["src/main.tsx", "src/styles/app.css", "src/icon.svg"],
  entryNames: "[name]-[hash]",
  loader: { ".svg": "copy" },
  bundle: true,
  splitting: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  metafile: true,
  write: false,
  outdir,
  publicPath,
});

const builtFrom = (source) =>
  Object.entries(metafile.outputs).find(([, file]) => source in file.inputs);

/** Points the page at the built files. Naming the shared chunks too saves a round trip. */
function link(page) {
  const [, main] = builtFrom("src/main.tsx");
  const preloads = main.imports
    .filter(({ kind }) => kind === "import-statement")
    .map(({ path }) => `<link rel="modulepreload" href="${publicPath}/${basename(path)}" />`);
  return page
    .replace(/"(src\/[^"]+)"/g, (_, source) => `"${publicPath}/${basename(builtFrom(source)[0])}"`)
    .replace("</head>", `${preloads.join("")}</head>`);
}

/** Minifying drops the notices that the bundled libraries' licences ask us to pass on. */
async function licences() {
  const folders = Object.keys(metafile.inputs).flatMap(
    (path) => path.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
  );
  const notices = [];
  for (const folder of new Set(folders)) {
    for (const name of await readdir(join(here, folder))) {
      if (!/^licen[cs]e/i.test(name)) continue;
      const text = await readFile(join(here, folder, name), "utf8");
      notices.push(`# ${folder.split("node_modules/").at(-1)}\n\n${text}`);
    }
  }
  return notices.join("\n\n");
}

const files = new Map();
for (const { path, contents } of outputFiles) {
  files.set(basename(path), contents);
  files.set(`${basename(path)}.gz`, gzipSync(contents, { level: 9 }));
}
files.set("licences.txt", await licences());
// The page goes last, so that a running host never names a file that is not there yet.
files.set("index.html", link(await readFile(join(here, "index.html"), "utf8")));

await mkdir(outdir, { recursive: true });
for (const [name, contents] of files) {
  const path = join(outdir, name);
  const present = await readFile(path).catch(() => null);
  if (!present?.equals(Buffer.from(contents))) await writeFile(path, contents);
}
for (const name of await readdir(outdir)) if (!files.has(name)) await rm(join(outdir, name));
