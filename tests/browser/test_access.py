import pyotp
from playwright.sync_api import expect

from app.clinic.access import accounts, tokens
from tests.support.access import PASSWORD, sign_in_page
from tests.support.accessibility import assert_accessible


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_load_state()


def test_from_the_first_link_to_a_colleague_with_two_step_sign_in(db, page, new_device):
    page.goto(f"/setup?token={accounts.setup_secret(db)}")
    assert_accessible(page)
    page.get_by_label("Your name").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Create account")
    page.get_by_role("link", name="Admin", exact=True).click()
    page.get_by_label("Name", exact=True).fill("clinician")
    press(page, "Make a link")
    link = page.locator("#secret").inner_text()
    assert_accessible(page)
    page.get_by_role("link", name="clinician").click()
    page.wait_for_load_state()
    assert_accessible(page)
    for path in ("/admin/audit", "/admin/tokens", "/account", "/nowhere", "/admin/clinic"):
        page.goto(path)
        assert_accessible(page)
    page.get_by_label("Require two-step sign-in").check()
    press(page, "Save")

    colleague = new_device()
    colleague.goto(link)
    colleague.get_by_label("Password").fill(PASSWORD)
    press(colleague, "Save and sign in")
    key = colleague.locator("code").inner_text().replace(" ", "")
    assert_accessible(colleague)
    colleague.get_by_label("Code from the app").fill(pyotp.TOTP(key).now())
    colleague.get_by_label("Your password").fill(PASSWORD)
    press(colleague, "Turn on")
    recovery = colleague.locator("#secret").inner_text().split()
    assert_accessible(colleague)
    press(colleague, "Sign out")
    expect(colleague.get_by_text("You are signed out.")).to_be_visible()
    assert_accessible(colleague)

    sign_in_page(colleague, "clinician")
    colleague.get_by_label("Code").fill(recovery[0])
    assert_accessible(colleague)
    press(colleague, "Sign in")
    colleague.goto("/account/tokens")
    colleague.get_by_label("What it is for").fill("Hospital record")
    colleague.get_by_label("Your password").fill(PASSWORD)
    press(colleague, "Make token")
    expect(colleague.locator("#secret")).to_contain_text(tokens.PREFIX)
    assert_accessible(colleague)


def test_the_api_reference_works_with_nothing_from_another_site(db, page, server, clinician):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto("/docs")
    page.get_by_role("button", name="Authorize").click()
    page.locator(".modal-ux input").fill(tokens.create(db, clinician))
    page.locator(".modal-ux button.authorize").click()
    page.locator(".modal-ux button.btn-done").click()
    page.locator(".opblock-get [data-path='/api/v1/protocols']").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("paper-11")
    assert all(url.startswith((server, "data:")) for url in requested)
