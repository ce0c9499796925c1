from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.clinic.patients.lists.birth_dates import readings
from app.errors import InvalidInput

TODAY = date(2027, 1, 15)
births = st.dates(date(1915, 1, 1), TODAY)


def days(text):
    return {reading.day for reading in readings(text, TODAY)}


@pytest.mark.parametrize(
    "text",
    [
        "1950-03-04",
        "1950/3/4",
        "19500304",
        "1950-03-04 00:00:00",
        "1950-03-04T00:00:00Z",
        "4 March 1950",
        "4th of March, 1950",
        "Mar 4, 1950",
        "Saturday, March 4, 1950",
        "04-MAR-50",
        "04MAR1950",
        "4. März 1950",
        "4 de marzo de 1950",
    ],
)
def test_a_date_with_one_meaning_is_read_however_it_is_spelt(text):
    assert days(text) == {date(1950, 3, 4)}


@given(births, st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y", "%d %b %y"]))
def test_the_date_that_was_meant_is_always_among_the_readings(born, spelling):
    assert born in days(born.strftime(spelling))


def test_day_and_month_are_never_guessed():
    assert days("03/04/1950") == {date(1950, 4, 3), date(1950, 3, 4)}
    assert days("24/03/1950") == days("03/24/1950") == {date(1950, 3, 24)}


def test_a_short_year_has_two_readings_only_if_both_people_could_be_alive():
    assert days("24/03/21") == {date(2021, 3, 24), date(1921, 3, 24)}
    assert days("24/03/05") == {date(2005, 3, 24)}
    assert days("24/03/27") == {date(1927, 3, 24)}


@pytest.mark.parametrize("text", ["1950", "March 1950", "31/02/1950", "18346", "1/2/195", "soon"])
def test_what_is_not_a_whole_date_is_refused(text):
    with pytest.raises(InvalidInput, match="not a date of birth"):
        readings(text, TODAY)


@given(st.text("0123456789²٣/-. :marT", max_size=40))
def test_any_text_is_read_or_refused(text):
    try:
        assert days(text)
    except InvalidInput as error:
        assert "not a date of birth" in str(error)
