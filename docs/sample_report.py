"""Remakes sample-report.pdf and images/report.png: `python -m docs.sample_report`.

The patient is the demo clinic's retest. Problems are chosen afresh, so the figures vary by run.
"""

import secrets
import tempfile
from contextlib import closing
from pathlib import Path

from playwright.sync_api import sync_playwright

from app.clinic import assessments
from app.clinic.demo import ACCOUNT, DemoClinic
from app.clinic.store.database import Database
from app.settings import Settings
from app.web.server import create_app
from tests.support import chromium
from tests.support.access import sign_in_page
from tests.support.servers import serving

DOCS = Path(__file__).parent


def main() -> None:
    password = secrets.token_urlsafe()
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings.isolated(data_dir=folder, demo=True)
        with closing(Database.open(settings)) as db:
            clinic = DemoClinic(db, password)
            clinic.populate()
            retest = next(each for each in assessments.recent(db, clinic.caller) if each.visit > 1)
        with serving(create_app(settings)) as url, sync_playwright() as playwright:
            browser = chromium.launch(playwright)
            page = browser.new_page(base_url=url, viewport={"width": 1200, "height": 1500})
            page.set_default_timeout(300_000)
            sign_in_page(page, ACCOUNT, password).goto(f"/assessments/{retest.id}/report")
            page.screenshot(path=DOCS / "images" / "report.png")
            page.get_by_role("link", name="Add the appendix").click()
            with page.expect_download() as download:
                page.get_by_role("link", name="Download PDF").click()
            download.value.save_as(DOCS / "sample-report.pdf")


if __name__ == "__main__":
    main()
