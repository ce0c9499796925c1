"""A page shows the progress of the long request that it has made."""

from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from app.clinic.access import accounts
from app.web.runtime.jobs import call_job
from tests.support.access import PASSWORD, sign_in_page
from tests.support.jobs import count_until_told


def test_a_page_shows_a_jobs_progress_until_it_ends(page, db, tmp_path):
    caller = accounts.add(db, "clinician", "clinician", PASSWORD)
    sign_in_page(page, "clinician").goto("/data")
    bar = page.get_by_role("progressbar", name="Counting sheep: 3 of 10")
    with ThreadPoolExecutor() as pool:
        pool.submit(call_job, count_until_told, db, caller, tmp_path / "enough")
        try:
            page.get_by_role("button", name="Download").first.click()
            expect(bar).to_be_visible(timeout=60_000)
        finally:
            (tmp_path / "enough").touch()
    expect(bar).to_be_hidden()
