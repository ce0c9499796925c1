"""Starting Chromium: the system's if it has one, and else the one that Playwright has fetched."""

import shutil


def launch(playwright):
    """The headless shell has no browser window to draw, so it needs far less time for each page."""
    found = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    return playwright.chromium.launch(executable_path=found)
