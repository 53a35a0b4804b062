import numpy as np
import pytest
from support import bundled

import nnlab


@pytest.mark.parametrize(("table", "target"), [("body", "sex"), ("body", "height_cm"), ("us_mortality", None)])
def test_every_control_redraws_and_shows_that_it_is_at_work(table, target):
    explorer, states = nnlab.explore(bundled(table), target=target), []
    explorer.status.observe(lambda change: states.append(change.new), "value")
    pictures = [explorer.picture.value]
    for setting, value in {
        "hidden": 2,
        "activation": "relu",
        "optimiser": "rprop+",
        "weight_decay": 1,
        "seed": 5,
    }.items():
        explorer.controls[setting].value = value
        pictures.append(explorer.picture.value)
    assert len(set(pictures)) == 6 and all(picture.count("<img") == 2 for picture in pictures)
    assert states == ["Fitting…", ""] * 5 and ("held at their means" in pictures[0]) == (target == "sex")


def test_columns_are_named_as_in_the_labs():
    body = bundled("body").rename(columns={"height_cm": "Score %"})
    assert nnlab.explore(body, exclude="Score %").problem.inputs == ["shoulders_cm", "wrists_cm", "ankles_cm"]
    assert nnlab.explore(np.random.default_rng(0).normal(size=(30, 3)), target=0).problem.target == "0"


def test_with_one_feature_the_rows_are_drawn():
    assert "Scatter plot of P(M) against wrists_cm" in nnlab.explore("body", features="wrists_cm").picture.value


def test_two_columns_of_one_name_are_refused():
    with pytest.raises(nnlab.InputError, match="Two columns are named 'a'"):
        nnlab.explore(bundled("rings").set_axis(["a", "a", "y"], axis=1))
