"""How soon the next trial is painted, with and without a slow network."""

import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from measuring import goal
from playwright.sync_api import Browser, sync_playwright

import sageadvice

TRIALS = 20
GOAL_FRAMES = 2
# Counts the frames from a submitted answer to the one that draws the next screen.
WATCH = """window.waits = [];
addEventListener("submit", (event) => {
  let frames = 0;
  const look = () => {
    frames++;
    if (event.target.isConnected) requestAnimationFrame(look);
    else waits.push([frames, performance.now() - event.timeStamp]);
  };
  if (event.target.matches(".trial")) requestAnimationFrame(look);
});"""


def waits(browser: Browser, link: str, delay_ms: int) -> list[list[float]]:
    tab = browser.new_page(viewport={"width": 1280, "height": 720})
    tab.add_init_script(WATCH)
    tab.goto(link)
    tab.get_by_role("textbox").fill(str(date.today()))
    tab.keyboard.press("Enter")
    tab.wait_for_selector("[data-ready]")
    network = tab.context.new_cdp_session(tab)
    network.send("Network.enable")
    unlimited = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", unlimited | {"latency": delay_ms})
    for _ in range(1 + TRIALS):
        tab.keyboard.press("1")
        tab.keyboard.press("Enter")
        tab.wait_for_selector("[data-ready]")
    return tab.evaluate("waits")


def main() -> None:
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        folder = Path(scratch, "spam")
        sageadvice.init(folder)
        command = [sys.executable, "-m", "sageadvice", "serve", str(folder), "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                link = next(line for line in server.stdout if "Participants:" in line).split()[-1]
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                print("delay ms  trials  median ms  worst frames")
                for delay in (0, 500):
                    frames, times = zip(*waits(browser, link, delay), strict=True)
                    print(f"{delay:8}  {len(frames):6}  {median(times):9.1f}  {max(frames):12}")
                job = f"Next trial painted with {delay} ms of delay, frames"
                goal(job, max(frames), at_most=GOAL_FRAMES)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
