"""How a model's loose answer becomes a label."""

import pytest

from axonx_bot.agent.classifier import match_label

LABELS = ["network", "data", "data_quality", "网络", "网络安全", "账号", "VPN", "c++"]


@pytest.mark.parametrize(
    ("answer", "label"),
    [
        ("network", "network"),
        ("Network.", "network"),
        ("Label: **NETWORK**\n", "network"),
        ("network, surely network", "network"),
        ("网络问题。", "网络"),
        ("这是账号类", "账号"),
        ("属于ｖｐｎ问题", "VPN"),
        ("C++", "c++"),
    ],
)
def test_a_label_is_found_whatever_surrounds_it(answer, label):
    assert match_label(answer, LABELS) == label


@pytest.mark.parametrize("answer", ["database", "metadata", "data2"])
def test_part_of_a_longer_word_is_not_a_label(answer):
    assert match_label(answer, LABELS) is None


@pytest.mark.parametrize(
    ("answer", "label"), [("data_quality", "data_quality"), ("Data quality.", "data_quality"), ("网络安全", "网络安全")]
)
def test_a_label_wins_over_one_that_it_contains(answer, label):
    assert match_label(answer, LABELS) == label


@pytest.mark.parametrize("answer", ["", "I cannot tell.", "network or data", "网络或账号"])
def test_an_unknown_or_ambiguous_answer_has_no_label(answer):
    assert match_label(answer, LABELS) is None
