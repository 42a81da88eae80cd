"""Draws docs/takeback/review.svg from the real screen. Needs tmux.

Usage: review_picture.py TAKEBACK > SVG
"""

import html
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COLUMNS, ROWS, CELL_WIDTH, CELL_HEIGHT, MARGIN = 80, 24, 9, 19, 14
PAPER, INK = "#1b1f27", "#d8dee9"
COLOURS = {1: "#f2777a", 2: "#8fd18a", 3: "#f0c674", 5: "#d19ae6", 6: "#6cc7d9"}
FILES = {
    ".gitignore": ".env\ndist/\n",
    ".env": "PORT=8080\n",
    "dist/app.js": "built\n",
    "src/legacy.js": "export const port = 8080;\nexport const retries = 3;\n",
    "src/server.js": """import { createServer } from "node:http";
import { port } from "./legacy.js";

const server = createServer((request, response) => {
  if (request.url === "/health") {
    return response.end("ok");
  }
  response.statusCode = 404;
  response.end();
});

// Slow uploads need the time.
server.requestTimeout = 120_000;
server.listen(port);
""",
}
COMMANDS = [
    "echo 'export const port = process.env.PORT;' > src/config.js",
    "sed -i -e s/legacy/config/ -e s/120_000/5_000/ src/server.js",
    "rm -r src/legacy.js dist; sed -i s/8080/80/ .env",
]
KEYS = ["j", "j", "Enter", "j", "Enter", "j", "j", "Space"]


def capture(takeback: str, home: Path) -> str:
    project = home / "project"
    for name, text in FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8"}

    def run(*words: str, stdin: str = "") -> str:
        return subprocess.check_output(words, cwd=project, env=environment, text=True, input=stdin)

    def send(**event: str) -> None:
        run(
            takeback,
            "hook",
            "generic",
            stdin=json.dumps({"session": "1", "cwd": str(project), **event}),
        )

    for call, command in enumerate(COMMANDS):
        send(event="before", call=str(call), command=command)
        run("bash", "-c", command)
        send(event="after", call=str(call), command=command)
    tmux = ("tmux", "-S", str(home / "tmux"))
    run(*tmux, "new-session", "-d", "-x", str(COLUMNS), "-y", str(ROWS), takeback, "review")
    try:
        time.sleep(2)
        run(*tmux, "send-keys", *KEYS)
        time.sleep(2)
        return run(*tmux, "capture-pane", "-p", "-e", "-N")
    finally:
        run(*tmux, "kill-server")


def draw(screen: str) -> str:
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, ROWS * CELL_HEIGHT + 2 * MARGIN
    shapes = [f'<rect width="{width}" height="{height}" rx="8" fill="{PAPER}"/>']
    colour, modes = INK, set[str]()
    for row, line in enumerate(screen.splitlines()):
        x, y = MARGIN, MARGIN + row * CELL_HEIGHT
        for codes, text in re.findall(r"\x1b\[([\d;]*)m|([^\x1b]+)", line):
            for code in re.findall(r"38;5;\d+|\d+", codes):
                if code in ("0", "39"):
                    colour, modes = INK, set() if code == "0" else modes
                elif code.startswith("3"):
                    colour = COLOURS[int(code[-1])]
                else:
                    modes.add(code)
            is_reversed, length = "7" in modes, len(text) * CELL_WIDTH
            if text and is_reversed:
                size = f'width="{length}" height="{CELL_HEIGHT}"'
                shapes.append(f'<rect x="{x}" y="{y}" {size} fill="{colour}"/>')
            if text.strip():
                look = ' font-weight="bold"' * ("1" in modes) + ' opacity=".6"' * ("2" in modes)
                place = f'x="{x}" y="{y + 14}" textLength="{length}"'
                words = html.escape(text).replace(" ", "&#160;")
                shapes.append(
                    f'<text {place} fill="{PAPER if is_reversed else colour}"{look}>{words}</text>'
                )
            x += length
    font = 'font-family="Menlo, DejaVu Sans Mono, Consolas, monospace" font-size="15"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" {font}>'
    return "\n".join([start, *shapes, "</svg>"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print(draw(capture(os.path.abspath(sys.argv[1]), Path(scratch))))
