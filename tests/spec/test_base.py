import pytest

from dpmed import InputError, Spec


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"draws": "many"}, "draws cannot be 'many'. It must be a whole number."),
        ({"draws": 10**7}, "draws cannot be 10000000. It must be 1,000,000 or less."),
        ({"level": 95}, "level cannot be 95. It must be 0.999 or less."),
        ({"theta": float("nan")}, "theta cannot be nan. It must be a finite number."),
        ({"model": "bart"}, "model cannot be 'bart'. It must be 'auto', 'dp' or 'regression'."),
        ({"k_range": 5}, "k_range cannot be 5. It must be a list of values."),
        ({"k_range": [5]}, "k_range has too few values."),
        ({"bounds": [1, 2, 3]}, "bounds takes at most 2 values."),
        ({"control": ["A", "B"]}, "control cannot be ['A', 'B']. It must be text."),
        ({"build": {"measures": [{}]}}, "build.measures.name must be given."),
        ({"k-range": 1}, "There is no setting called k-range. Did you mean k_range?"),
    ],
)
def test_a_wrong_setting_is_explained_in_plain_words(settings, said):
    with pytest.raises(InputError) as raised:
        Spec.checked(settings)
    assert (str(raised.value), raised.value.field) == (said, *settings)


@pytest.mark.parametrize(
    "settings",
    [{"chi": 10**400}, {"control": 10**400}, {"draws": "9" * 10**5}, {"build": "\ud800"}, {"missing_codes": "\ud800"}],
)
def test_a_huge_or_unprintable_value_gets_a_short_message(settings):
    with pytest.raises(InputError, match=r"^.{,150}$"):
        Spec.checked(settings)
