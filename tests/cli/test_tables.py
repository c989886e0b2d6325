import pytest

from rigcompile._cli.tables import format_table


def test_columns_line_up_on_screen_with_no_borders_or_trailing_spaces():
    rows = [("手", "left hand", "1"), ("Hips", "", ""), (" a", "b", "22")]
    assert format_table(rows, gap="  ") == [
        "  手    left hand  1",
        "  Hips",
        "   a    b          22",
    ]


def test_no_rows_make_no_lines():
    assert format_table([], gap="  ") == []


@pytest.mark.parametrize("name", ["[bold]a[/]", "[/x]", ":smile:", "long name " * 50])
def test_a_name_is_shown_as_it_is_however_narrow_the_terminal(monkeypatch, name):
    monkeypatch.setenv("COLUMNS", "10")
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert format_table([(name, "1")], gap="  ") == [f"  {name}  1"]
