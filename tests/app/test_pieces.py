"""The function that cuts a long answer into pieces, run in Node on seeded random Markdown."""

import json
import random
import subprocess

from tests.app.browser import WEB

RUN = """
import { readFileSync } from "node:fs";
import { transformSync } from "esbuild";
const { code } = transformSync(readFileSync("src/text/pieces.ts", "utf8"), { loader: "ts" });
const { pieces } = await import(`data:text/javascript,${encodeURIComponent(code)}`);
console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(pieces)));
"""
FENCED = "````\nbegin\n" + "```\n\ncode\n\n" * 900 + "end\n````\n"
LINES = ["\n", "word " * 90 + "\n", "- item\n", "1. item\n", "  more\n", "| a | b |\n"]
LONG_LINES = ["x" + "🦪" * 9000 + "\n", "word " * 4000 + "\n", FENCED]


def test_cuts_lose_nothing_spare_code_and_characters_and_stay_put_as_lines_arrive(bundled):
    chance = random.Random(1)
    weights = [30] * len(LINES) + [1] * len(LONG_LINES)
    answers = [chance.choices(LINES + LONG_LINES, weights, k=200) for _ in range(40)]
    texts = ["".join(lines[:count]) for lines in answers for count in (100, 200)]
    argv = ["node", "--input-type=module", "--eval", RUN]
    results = json.loads(subprocess.check_output(argv, cwd=WEB, input=json.dumps(texts).encode()))

    for text, pieces in zip(texts, results, strict=True):
        assert "".join(pieces) == text  # Halves of a character would not join again.
        assert sum(piece.count(FENCED) for piece in pieces) == text.count(FENCED)
        assert max(len(piece.replace(FENCED, "")) for piece in pieces) < 20_000
    for early, late in zip(results[::2], results[1::2], strict=True):
        assert early[:-1] == late[: len(early) - 1]
