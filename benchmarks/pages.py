"""The server's features over HTTP and in Chromium, at the usual size and at ten times that.

The spam study has 230 or 2,300 people from Prolific. The deployment study gets 20,000 or 200,000
events. A page's figure is its slowest of three loads. Linux only, for the server's memory.
"""

import csv
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import date
from itertools import count, islice
from pathlib import Path

from inputs import PEOPLE, apart, write_log, write_paid_study
from measuring import goal, sageadvice
from playwright.sync_api import Browser, Page, sync_playwright

ROUNDS, BATCH = 3, 5000
DASHBOARD = {
    "overview": "/admin/",
    "people": "/admin/people",
    "one person": "/admin/people/P0007",
    "gallery": "/admin/gallery",
    "payment": "/admin/payment",
    "data": "/admin/data",
}
Figures = dict[tuple[str, str], float]  # by feature and interface


def timed(work: Callable[[], object], rounds: int = 1) -> float:
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - started))
    return max(times)


@contextmanager
def signed_in(browser: Browser, folder: Path, figures: Figures) -> Iterator[Page]:
    command = [sys.executable, "-m", "sageadvice", "serve", folder, "--port", "0"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            link = next(line for line in server.stdout if b"Sign in:" in line).split()[-1].decode()
            figures[f"{folder.name} study: start", "command"] = 1000 * (
                time.perf_counter() - started
            )
            with browser.new_context(base_url=link.partition("/admin")[0]) as context:
                tab = context.new_page()
                tab.goto(link)
                yield tab
            figures[f"{folder.name} study: the server's peak memory", "MiB"] = peak_mib(server.pid)
        finally:
            server.terminate()


def peak_mib(pid: int) -> float:
    own = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text("utf-8"))
    threads = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for each in threads for child in each.read_text("utf-8").split()]
    return int(own[1]) / 1024 + sum(map(peak_mib, children))


def both_ways(tab: Page, name: str, path: str) -> Figures:
    return {
        (name, "HTTP"): timed(lambda: tab.request.get(path, fail_on_status_code=True), ROUNDS),
        (name, "browser"): timed(lambda: tab.goto(path), ROUNDS),
    }


def submitted(tab: Page, path: str, **fields: object) -> float:
    form = {"csrf_token": tab.locator("[name=csrf_token]").first.input_value(), **fields}
    return timed(
        lambda: tab.request.post(path, multipart=form, timeout=0, fail_on_status_code=True)
    )


def trial_study(tab: Page, folder: Path) -> Figures:
    figures, numbers = {}, count(10**6)
    for name, path in DASHBOARD.items():
        figures |= both_ways(tab, f"dashboard: {name}", path)
    upload = {
        "name": "p.csv",
        "mimeType": "text/csv",
        "buffer": (folder / "prolific.csv").read_bytes(),
    }
    figures["dashboard: export", "HTTP"] = submitted(tab, "/admin/data/export")
    figures["dashboard: report", "HTTP"] = submitted(tab, "/admin/data/report")
    figures["dashboard: reconcile", "HTTP"] = submitted(
        tab, "/admin/payment/reconcile", file=upload
    )
    figures["dashboard: pay", "HTTP"] = submitted(tab, "/admin/payment")

    def arrive() -> None:
        tab.context.clear_cookies()
        tab.goto(f"/?PROLIFIC_PID={next(numbers):024x}&STUDY_ID=1&SESSION_ID={next(numbers):024x}")

    def consent() -> None:
        tab.keyboard.press("Enter")
        tab.wait_for_selector("[data-ready]")

    figures["participant: the consent page", "browser"] = timed(arrive, ROUNDS)
    tab.get_by_role("textbox").fill(str(date.today()))
    figures["participant: from consent to the first screen", "browser"] = timed(consent)
    figures["participant: resuming a run", "HTTP"] = timed(lambda: tab.request.get(tab.url), ROUNDS)
    return figures


def deployment_study(tab: Page, log: Path, token: str) -> Figures:
    headers, posts = {"Authorization": f"Bearer {token}"}, []
    with log.open(encoding="utf-8") as file:
        rows = csv.DictReader(file)
        while batch := list(islice(rows, BATCH)):
            options = {"data": batch, "headers": headers, "fail_on_status_code": True}
            posts.append(timed(lambda options=options: tab.request.post("/events", **options)))
    figures = {(f"posting {BATCH:,} events", "HTTP"): max(posts)}
    figures |= both_ways(tab, "dashboard: running summary", "/admin/deployment")
    figures["dashboard: deployment report", "HTTP"] = submitted(tab, "/admin/deployment/report")
    return figures


def measure(browser: Browser, folder: Path, scale: int) -> Figures:
    print(f"At {scale}x", file=sys.stderr)
    spam, team, figures = folder / "spam", folder / "deployment", {}
    apart(write_paid_study, spam, PEOPLE * scale)
    with signed_in(browser, spam, figures) as tab:
        figures |= trial_study(tab, spam)
    apart(write_log, folder / "log.csv", 20_000 * scale, 0.02)
    sageadvice("init", team, "--template", "deployment")
    token = sageadvice("token", team, "tickets").printed.decode().strip()
    with signed_in(browser, team, figures) as tab:
        figures |= deployment_study(tab, folder / "log.csv", token)
    return figures


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        usual, tenfold = (measure(browser, Path(scratch, str(scale)), scale) for scale in (1, 10))
    print("| Feature | Through | Usual, ms | 10x |\n|---|---|---|---|")
    for key in sorted(usual, key=lambda key: (key[1] == "MiB", -tenfold[key])):
        print(f"| {' | '.join(key)} | {usual[key]:,.0f} | {tenfold[key]:,.0f} |")
    worst = max(usual, key=lambda key: tenfold[key] / usual[key])
    growth = tenfold[worst] / usual[worst]
    print()
    goal(f"The worst growth of a page at ten times the size ({worst[0]})", growth, at_most=12)


if __name__ == "__main__":
    main()
