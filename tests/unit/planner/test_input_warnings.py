"""Variables that are misspelt, or differ between hosts."""

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.world import Host
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.options import Options
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.report.input_warnings import (
    differing_options,
    near_misses,
)

OF_OTHER_ROLES = """
etcd_cert_dir etcd_config_dir etcd_events_data_dir etcd_backup_prefix etcd_backup_directory etcd_peer_url etcd_hosts
etcd_client_url etcd_access_address etcd_cert_group etcd_member_name etcd_deployment_type etcd_heartbeat_interval
etcd_cacert_file etcd_cert_file etcd_key_file etcd_conf_dir etcd_user etcd_interface etcd_certificates etcd_owner
kube_apiserver_port kube_apiserver_ip kube_apiserver_request_timeout kube_version environment
etcd_arch etcd_conf_file etcd_port etcd_client_cert etcd_ca_file etcd_image_repo etcd_download_url etcd_backup etcd_ip
etcd_backup_retention_count etcd_data_path etcd_events_port etcd_log_dir etcd_bin_dir etcd_url etcd_ssl_dir etcd_uid
"""


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("etcd_setings", "etcd_settings"),
        ("etcd_backup_fetch_dir", "etcd_backup_fetch"),
        ("etcd_backup_repo", "etcd_backup_repository"),
        ("etcd_backup_env", "etcd_backup_environment"),
        ("etcd_auth_pwd", "etcd_auth_password"),
        ("etcd_addr", "etcd_address"),
        ("etcd_rotate_finish", "etcd_rotate_ca_finish"),
        ("etcd_nmae", "etcd_name"),
        ("ectd_remove", "etcd_remove"),
        ("etcd-data-dir", "etcd_data_dir"),
        ("ETCD_VERSION", "etcd_version"),
        ("kube_api_server_group", "kube_apiserver_group"),
    ],
)
def test_a_near_miss_is_named_unless_the_real_variable_is_set_too(name, meant):
    assert near_misses({name}) == {name: meant}
    assert near_misses({name, meant}) == {}


def test_other_roles_variables_draw_no_warning():
    assert near_misses(OF_OTHER_ROLES.split()) == {}


def test_a_variable_of_the_whole_run_that_differs_is_a_reason_to_refuse():
    own = Options(allow_downtime=True, cert_days=90, lock_wait=5, name="b", data_dir="/data")
    assert list(differing_options([Host("a"), Host("b", options=own), Host("c")])) == [
        f"b: etcd_{name} is not the same as on a, and it counts for the whole run. "
        "Set it once for the group, or give it with -e."
        for name in ("cert_days", "allow_downtime")
    ]
