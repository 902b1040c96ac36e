import pytest

from sdxs import InputError, Profile
from sdxs.protocol.terms import Trigger


@pytest.mark.parametrize(
    ("data", "field"),
    [
        ({"policy": {"max_recovery_cycles_before_safe_stop": 0}}, "max_recovery_cycles_before_safe_stop"),
        ({"policy": {"max_recovery_cycle_before_safe_stop": 3}}, "did you mean"),
        ({"triggers": {"TOOLS": ["verbose_no_progress"]}}, "belongs under PROGRESS"),
        ({"triggers": {"TOOLS": ["no_such_trigger"]}}, "triggers.TOOLS.0"),
        ({"recovery": {"return_to_stable_when": ["all is well"]}}, "return_to_stable_when"),
        ({"sdxs": {"thresholds": {"pollution": 7}}}, "sdxs.thresholds.pollution"),
        ({"states": ["STABLE"]}, "states"),
    ],
)
def test_a_bad_profile_is_refused_by_field(data, field):
    with pytest.raises(InputError, match=field):
        Profile.load(data)


def test_a_trigger_that_is_left_out_is_off():
    profile = Profile.load({"triggers": {"TOOL": ["tool_failed_no_artifact"]}})
    assert profile.enabled == {Trigger.TOOL_FAILED}


def test_the_version_follows_the_content():
    assert Profile.load({}).version == Profile.load({"policy": {}}).version
    assert Profile.load({}).version != Profile.load({"sdxs": {"rules": ["Answer in English."]}}).version


def test_a_missing_or_broken_file_is_named(tmp_path):
    path = tmp_path / "team.json"
    with pytest.raises(InputError, match=r"team\.json: No such file"):
        Profile.load(path)
    path.write_text("{")
    with pytest.raises(InputError, match="not valid JSON"):
        Profile.load(path)
