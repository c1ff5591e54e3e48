"""Values that etcd would refuse or misread, for the module and for etcd_settings."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._member.host.known_settings import unknown_to_any_release
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.setting_checks import DEFAULTS, check_values
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.setting_values import spell_settings
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.options import options_from
from support.setting_samples import MISREAD, REFUSED, TAKEN, TYPED


@pytest.mark.parametrize(("settings", "cause"), [*REFUSED, *MISREAD])
def test_a_bad_value_is_refused_with_its_key_and_the_cause(settings, cause):
    with pytest.raises(QuorateError, match=cause) as error:
        check_values(spell_settings(settings), DEFAULTS)
    assert all(key in str(error.value) for key in settings)


def test_etcd_settings_get_the_same_check_and_every_fault_is_named():
    with pytest.raises(QuorateError, match=r"etcd_settings: .*8 GiB is 8589934592.*ETCD_PRE_VOTE.*true or false"):
        options_from({"etcd_settings": "ETCD_QUOTA_BACKEND_BYTES=8GB\nETCD_PRE_VOTE=maybe"}.get)


@pytest.mark.parametrize("settings", TAKEN)
def test_a_value_that_etcd_takes_stays_as_it_is(settings):
    check_values(settings, DEFAULTS)
    assert spell_settings(settings) == settings


@pytest.mark.parametrize(("key", "typed", "clean"), TYPED)
def test_a_value_as_people_type_it_means_the_clean_one(key, typed, clean):
    assert spell_settings({key: typed}) == {key: clean}


def test_a_conflict_among_other_settings_stops_no_edit_and_a_removal_is_checked():
    others = {"ETCD_HEARTBEAT_INTERVAL": "500", "ETCD_ELECTION_TIMEOUT": "1000"}
    check_values({"ETCD_NAME": "a"}, others)
    with pytest.raises(QuorateError, match="five times"):
        check_values({"ETCD_ELECTION_TIMEOUT": None}, others)


def test_a_refusal_quotes_no_password():
    with pytest.raises(QuorateError) as error:
        check_values({"ETCD_ADVERTISE_CLIENT_URLS": "http://root:hunter2@h:2379"})
    assert "hunter2" not in str(error.value)


def test_a_misspelt_name_is_found_with_no_program_to_ask():
    keys = ["ETCD_INITAL_CLUSTER", "ETDC_MAX_WALS", "ETCD_MAX_WALS", "ETCD_OPTS", "ETCDCTL_API", "GOMAXPROCS", "MINE"]
    assert unknown_to_any_release(keys) == {
        "ETCD_INITAL_CLUSTER": "ETCD_INITIAL_CLUSTER",
        "ETDC_MAX_WALS": "ETCD_MAX_WALS",
    }
