import pytest

from cloudenv.cli.terminal import print_table, printable


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\x1b[2Jgone", r"\x1b[2Jgone"),
        ("two\r\nlines", r"two\r\nlines"),
        ("\u202egnp.exe", r"\u202egnp.exe"),
        ("\ud800", r"\ud800"),
        ("café 注文", "café 注文"),
    ],
)
def test_control_characters_are_spelt_out(text, shown):
    assert printable(text) == shown


def test_a_table_shows_markup_and_long_cells_as_they_are(capsys):
    print_table(["name"], [["[/bold] :smile: \x1b[31m"], ["x" * 200]])
    out = capsys.readouterr().out
    assert r"[/bold] :smile: \x1b[31m" in out
    assert "x" * 200 in out
