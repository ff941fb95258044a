from datetime import UTC, datetime, timedelta, timezone

from cloudenv.aws import dates, fields


def test_fields_are_chosen_by_name_or_by_value():
    given = {"A": 0, "B": None, "C": "c"}
    assert list(fields.picked(given, ["C", "D", "B"]).items()) == [("C", "c"), ("B", None)]
    assert fields.without(given, "A", "D") == {"B": None, "C": "c"}
    assert fields.without_none(given) == {"A": 0, "C": "c"}
    assert fields.without_empty(given) == {"C": "c"}


def test_one_thing_is_gone_through_as_a_list_is():
    answers = {"Job": {"Name": "a"}}, {"Jobs": [{"Name": "a"}]}, {}
    assert [fields.one_or_many(each, "Job", "Jobs") for each in answers] == [[{"Name": "a"}]] * 2 + [[]]


def test_tags_are_added_replaced_and_removed():
    tags = {"a": "1", "b": "2"}
    assert fields.retagged(tags, {"Tags": {"b": "3", "c": "4"}}) == {"a": "1", "b": "3", "c": "4"}
    assert fields.retagged(tags, {"TagKeys": ["a", "z"]}) == {"b": "2"}


def test_a_date_with_no_zone_is_in_utc():
    assert dates.as_seconds(datetime(1970, 1, 1, 1)) == 3600
    assert dates.as_seconds(datetime(1970, 1, 1, 1, tzinfo=timezone(timedelta(hours=1)))) == 0
    assert dates.as_date(3600) == datetime(1970, 1, 1, 1, tzinfo=UTC)
    assert dates.as_iso(3600.5) == "1970-01-01T01:00:00Z"
