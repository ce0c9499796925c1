import io

import pyotp
import zxingcpp
from PIL import Image
from playwright.sync_api import expect

from app.clinic import patients
from app.clinic.access import accounts, tokens
from tests.support.access import PASSWORD, sign_in_page
from tests.support.accessibility import assert_accessible
from tests.support.records import add_patient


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


def test_the_qr_code_holds_the_key_that_an_app_needs(db, page):
    accounts.add(db, "Dr. Zoë & co", "clinician", PASSWORD)
    sign_in_page(page, "Dr. Zoë & co").goto("/account/two-step")
    picture = page.get_by_role("img", name="QR code").screenshot()
    [scanned] = zxingcpp.read_barcodes(Image.open(io.BytesIO(picture)))
    app = pyotp.parse_uri(scanned.text)
    assert (app.issuer, app.name) == ("Towerpath", "Dr. Zoë & co")
    assert app.secret == page.locator("code").inner_text().replace(" ", "")
    page.get_by_label("Code from the app").fill(app.now())
    page.get_by_label("Your password").fill(PASSWORD)
    press(page, "Turn on")
    codes = page.locator("#secret").inner_text()

    page.reload()
    expect(page.get_by_text("already been sent")).to_be_visible()
    press(page, "Sign out")
    sign_in_page(page, "Dr. Zoë & co").get_by_label("Code").fill(codes.split()[0])
    press(page, "Sign in")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def test_an_open_list_goes_blank_when_a_patient_on_it_is_erased(db, admin, page):
    accounts.add(db, "reader", "clinician", PASSWORD)
    patient = add_patient(db, admin, "Code-7Q")
    page.clock.install()
    sign_in_page(page, "reader").goto("/patients")
    expect(page.get_by_text("Code-7Q")).to_be_visible()
    patients.erase(db, admin, patient.id)
    page.clock.fast_forward("00:31")
    expect(page.get_by_text("No patients yet")).to_be_visible()


def test_the_api_reference_has_every_call_and_runs_no_script(app, new_device):
    page = new_device(viewport={"width": 360, "height": 740})
    page.goto("/docs")
    shown = {" ".join(text.split()) for text in page.locator(".address").all_inner_texts()}
    paths = app.openapi()["paths"]
    assert shown == {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    assert page.locator("script").count() == 0
    assert "<code>" not in page.locator("main").inner_text()
    broken = "links => links.map(a => a.hash).filter(id => !document.getElementById(id.slice(1)))"
    assert page.locator("a[href^='#']").evaluate_all(broken) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert_accessible(page)
