import csv
import io
import json

from hypothesis import example, given
from hypothesis import strategies as st

from sinks.text.event_csv import EventCsv
from tests.sinks.making import event


def exported(*events):
    file = io.StringIO(newline="")
    EventCsv(file).write(e.to_json() for e in events)
    file.seek(0)
    return file


def test_columns_keep_their_values():
    data = {"direction": 'to "Zürich", east', "speed": -3}
    [row] = csv.DictReader(exported(event(1, label="雾", box=[-1, 2, 3, 4], data=data)))
    assert (row["label"], row["left"], row["direction"], row["time"]) == ("雾", "-1", data["direction"], "")
    assert json.loads(row["data"]) == data


@given(st.text(st.sampled_from('=+-@ \t\r\n;,"a1'), max_size=8))
@example('=HYPERLINK("x")')
@example("a;=1+1")
def test_no_cell_is_a_formula_whichever_separator_the_spreadsheet_assumes(text):
    named = event(1, source=text, rule=text, label=text, data={"state": text, text: [text]})
    for separator in ",;\t":
        cells = [cell for row in csv.reader(exported(named), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))]
