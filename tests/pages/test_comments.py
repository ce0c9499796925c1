import html
import re

from app.clinic import assessments
from tests.support.access import post_form
from tests.support.pages import text_of
from tests.support.records import API, answer, played


def test_comments_from_an_older_tab_do_not_erase_a_colleagues(browser, db, admin):
    id = played(db, admin)
    assessments.comment(db, admin, id, 'Said "no".\nTired.')
    page = browser.get(f"/assessments/{id}/report").text
    seen = html.unescape(re.search(r'name="replaces" value="([^"]*)"', page)[1])

    def save(text, replaces):
        replaces = replaces.replace("\n", "\r\n")  # Browsers send line ends so.
        return post_form(browser, f"/assessments/{id}/comment", comments=text, replaces=replaces)

    assert save("The colleague's", seen).is_success
    refused = text_of(save("Written in the older tab", seen), 409)
    assert "The colleague's" in refused and "Written in the older tab" in refused
    assert assessments.get(db, admin, id).comments == "The colleague's"
    assert save("Both", "The colleague's").is_success and save("Both", seen).is_success
    assert assessments.get(db, admin, id).comments == "Both"


def test_a_program_may_say_which_comments_it_replaces(api, db, clinician):
    url = f"{API}/assessments/{played(db, clinician, moves=0)}/comments"
    answer(api.put(url, json={"text": "First", "replaces": ""}))
    answer(api.put(url, json={"text": "Second", "replaces": ""}), 409)
    assert answer(api.put(url, json={"text": "Second"}))["comments"] == "Second"
