"""Permissions, names and passwords as people give them."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._model import accounts
from hypothesis import given
from hypothesis import strategies as st


@given(st.text(max_size=3).filter(lambda text: "\0" not in text), st.text(min_size=1, max_size=4))
def test_a_prefix_covers_the_keys_that_begin_with_it_and_no_other(prefix, rest):
    (permission,) = accounts.permissions_from([{"prefix": prefix, "access": "read"}])
    start, end = map(accounts.as_bytes, permission.keys)
    for key in (rest, prefix + rest):
        assert (start <= key.encode() and (end == b"\0" or key.encode() < end)) == key.startswith(prefix)
    assert permission.as_given() == {"prefix": prefix, "access": "read"}


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ({}, "needs either"),
        ({"key": ""}, "needs either"),
        ({"prefix": "/a", "key": "/a"}, "needs either"),
        ({"prefix": "/a", "range_end": "/b"}, "needs either"),
        ({"key": "/b", "range_end": "/a"}, "key range from"),
    ],
)
def test_a_permission_without_clear_keys_is_refused(entry, said):
    with pytest.raises(QuorateError, match=said):
        accounts.permissions_from([{**entry, "access": "read"}])


@pytest.mark.parametrize(("password", "said"), [("", "empty"), ("secret\n", "line break"), ("é" * 37, "too long")])
def test_a_password_that_could_not_be_used_is_refused(password, said):
    with pytest.raises(QuorateError, match=f"for app .*{said}"):
        accounts.checked_password(password, "app")


@pytest.mark.parametrize("name", ["", "app ", "a\nb"])
def test_a_name_with_a_stray_blank_is_refused(name):
    with pytest.raises(QuorateError, match="cannot be the name of a user"):
        accounts.checked_account_name(name, "user")
