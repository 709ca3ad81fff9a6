"""Which file a name means."""

import pytest

from axonx_bot.actions.attachments import Attached, references, without_upload_folders
from axonx_bot.gate.file_names import file_named, numbered
from axonx_bot.runs.changed_inputs import differing_inputs, set_inputs
from axonx_bot.store.attachments import ThreadFile
from axonx_bot.store.inbox import File
from axonx_bot.support.refusals import Refusal
from axonx_bot.wording import Words

# Each file has its name, and the number of its message.
SENT = [("My Prices.csv", 1), ("a.csv", 1), ("a.csv", 2), ("b.csv", 3), ("b.csv", 3), ("c.csv", 4), ("C.csv", 4)]
SENT += [("issue #1", 5), ("café.csv", 5)]
FILES = numbered([ThreadFile(at, File(str(at), name, "", 0, "", False), ts) for at, (name, ts) in enumerate(SENT)])


def meant(reference):
    return int(file_named(reference, FILES, Words("en")).file.id)


@pytest.mark.parametrize(
    ("typed", "place"),
    [
        ("attachment:my prices.CSV", 0),
        (" ATTACHMENT： “My_Prices.csv” ", 0),
        ("attachment:a.csv", 2),
        ("attachment:a.csv#1", 1),
        ("attachment:b.csv #2", 4),
        ("attachment:c.csv", 5),
        ("attachment:C.csv", 6),
        ("attachment:issue #1", 7),
        ("attachment:cafe\u0301.csv", 8),
    ],
)
def test_a_name_means_the_newest_such_file_however_it_is_typed(typed, place):
    assert list(references({"files": [{"path": typed}, "prices.csv", 3]})) == [typed]
    assert meant(typed) == place


def test_the_name_that_the_model_is_told_means_that_very_file():
    assert [meant(one.reference) for one in FILES] == list(range(len(SENT)))


@pytest.mark.parametrize(
    ("typed", "reason"),
    [
        ("attachment:b.csv", 'Choose one of "attachment:b.csv#1", "attachment:b.csv#2"'),
        ("attachment:a.csv#3", "is no file of this thread"),
        ("attachment:../a.csv", "is no file of this thread"),
        ("attachment:", 'This thread has "attachment:My Prices.csv"'),
    ],
)
def test_a_name_that_means_no_single_file_is_refused_with_the_choices(typed, reason):
    with pytest.raises(Refusal, match=reason):
        meant(typed)


@pytest.mark.parametrize(
    ("name", "uploaded"),
    [("../a/b.csv", "_a_b.csv"), ("..", "file"), ('a"\n.csv', "a__.csv"), ("行" * 99 + ".csv", "行" * 56 + ".csv")],
)
def test_any_name_can_be_uploaded_and_two_uploads_of_one_file_are_equal_inputs(name, uploaded):
    file = Attached("", name, 1, "ab" * 32, "C1")
    paths = [f"{file.folder}/01/{file.upload_name}", f"/workspace/{file.folder}/02/{file.upload_name}"]
    assert without_upload_folders(paths) == [f"attachment:{uploaded} sha256:abababababab"] * 2


def test_a_run_is_labelled_by_its_attachments_name_and_two_copies_of_one_file_do_not_differ():
    first, second, other = ({"file": f"tmp/attachments/{at[0] * 64}/{at}/0f/p.csv"} for at in ("a1", "a2", "b1"))
    assert set_inputs(first, {}) == {"file": "attachment:p.csv sha256:aaaaaaaaaaaa"}
    assert not differing_inputs([first, second]) and differing_inputs([first, other])
