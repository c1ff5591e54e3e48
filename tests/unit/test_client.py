"""The connection options, and what an error says about a call's outcome."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.client.connection import connection_from
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.client.replies import status_from
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.wire.errors import EtcdError
from ansible_collections.quorate.etcd.plugins.module_utils._model.connection import Connection
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import Alarm


def test_unset_options_get_their_defaults():
    assert connection_from({"ca_cert": None, "user": "", "other": 1}) == Connection()


def test_endpoints_are_split_and_spelled_one_way():
    given = ["http://One.example:2379/, http://[2001:db8:0::1]:2379", "http://one.example:2379"]
    assert connection_from({"endpoints": given}).endpoints == ("http://one.example:2379", "http://[2001:db8::1]:2379")


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"endpoints": []}, "empty"),
        ({"endpoints": ["192.0.2.1:2379"]}, "not an etcd URL"),
        ({"timeout": 0}, "above 0"),
        ({"timeout": float("nan")}, "above 0"),
        ({"client_cert": "/a.crt"}, "client_key"),
        ({"password": "secret"}, "user"),
    ],
)
def test_bad_options_are_refused(params, cause):
    with pytest.raises(QuorateError, match=cause):
        connection_from(params)


def test_the_password_is_not_printed():
    assert "secret" not in repr(Connection(user="root", password="secret"))


@pytest.mark.parametrize(
    ("message", "broken", "unanswered"),
    [
        ("etcdserver: request timed out, possibly due to previous leader failure", False, True),
        ("etcdserver: leader changed", False, True),
        ("etcdserver: server stopped", False, True),
        ("context deadline exceeded", False, True),
        ("transport is closing", True, True),
        # gRPC gives these the code of a broken connection.
        ("etcdserver: unhealthy cluster", True, False),
        ("etcdserver: rpc not supported for learner", True, False),
    ],
)
def test_a_time_out_is_not_an_answer(message, broken, unanswered):
    assert EtcdError("http://192.0.2.1:2379", message, unanswered=broken).unanswered == unanswered


def test_alarms_in_a_status_are_read_in_every_spelling():
    errors = ["etcdserver: no leader", "memberID:255 alarm:NOSPACE ", "memberID:16  alarm:CORRUPT", "alarm:CORRUPT "]
    assert status_from({"errors": errors}).alarms == (
        Alarm("ff", "NOSPACE"),
        Alarm("10", "CORRUPT"),
        Alarm("", "CORRUPT"),
    )
