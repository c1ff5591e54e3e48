"""The fields of those messages of etcd's gRPC API that the collection has to know itself."""

from __future__ import annotations

from typing import NamedTuple

# A field is "number type name", and * marks a list.
_MESSAGES = {
    "Header": ("1 uint64 cluster_id", "2 uint64 member_id", "3 int64 revision"),
    "AuthRoleRevokePermissionRequest": ("1 string role", "2 bytes key", "3 bytes range_end"),
    "AuthenticateRequest": ("1 string name", "2 string password"),
    "AuthenticateResponse": ("1 Header header", "2 string token"),
    "DowngradeInfo": ("1 bool enabled", "2 string targetVersion"),
    "DowngradeRequest": ("1 uint64 action", "2 string version"),
    "DowngradeResponse": ("1 Header header",),
    "LeaseGrantRequest": ("1 int64 TTL", "2 int64 ID"),
    "LeaseGrantResponse": ("1 Header header", "2 int64 ID"),
    "LeaseKeepAliveRequest": ("1 int64 ID",),
    "LeaseKeepAliveResponse": ("1 Header header",),
    "LeaseRevokeRequest": ("1 int64 ID",),
    "LeaseRevokeResponse": ("1 Header header",),
    "LeaseTimeToLiveRequest": ("1 int64 ID",),
    "LeaseTimeToLiveResponse": ("1 Header header", "3 int64 TTL", "4 int64 grantedTTL"),
    "Member": ("1 uint64 ID", "2 string name", "3 *string peerURLs", "4 *string clientURLs", "5 bool isLearner"),
    "MemberAddRequest": ("1 *string peerURLs", "2 bool isLearner"),
    "MemberAddResponse": ("1 Header header", "2 Member member"),
    "MemberListRequest": (),
    "MemberListResponse": ("1 Header header", "2 *Member members"),
    "MemberPromoteRequest": ("1 uint64 ID",),
    "MemberPromoteResponse": ("1 Header header",),
    "MemberUpdateRequest": ("1 uint64 ID", "2 *string peerURLs"),
    "MemberUpdateResponse": ("1 Header header",),
    "KeyValue": ("1 bytes key", "5 bytes value"),
    "RangeRequest": (
        "1 bytes key",
        "2 bytes range_end",
        "4 int64 revision",
        "7 bool serializable",
        "9 bool count_only",
    ),
    "RangeResponse": ("1 Header header", "2 *KeyValue kvs", "4 int64 count"),
    "Compare": ("1 uint64 result", "2 uint64 target", "3 bytes key", "6 int64 mod_revision"),
    "PutRequest": ("1 bytes key", "2 bytes value"),
    "DeleteRangeRequest": ("1 bytes key",),
    "RequestOp": ("2 PutRequest request_put", "3 DeleteRangeRequest request_delete_range"),
    "TxnRequest": ("1 *Compare compare", "2 *RequestOp success"),
    "TxnResponse": ("1 Header header", "2 bool succeeded"),
    # The library etcd3 has these itself, under names that begin with Auth.
    "UserChangePasswordRequest": ("1 string name", "2 string password"),
    "UserChangePasswordResponse": ("1 Header header",),
    "UserGetRequest": ("1 string name",),
    "UserGetResponse": ("1 Header header", "2 *string roles"),
    "UserListRequest": (),
    "UserListResponse": ("1 Header header", "2 *string users"),
    "StatusRequest": (),
    "StatusResponse": (
        "1 Header header",
        "2 string version",
        "3 int64 dbSize",
        "4 uint64 leader",
        "5 uint64 raftIndex",
        "6 uint64 raftTerm",
        "7 uint64 raftAppliedIndex",
        "8 *string errors",
        "9 int64 dbSizeInUse",
        "10 bool isLearner",
        "11 string storageVersion",
        "13 DowngradeInfo downgradeInfo",
    ),
}


class MessageField(NamedTuple):
    number: int
    # One of protobuf's own types, or another message.
    kind: str
    name: str
    is_list: bool


MESSAGES = {
    message: tuple(
        MessageField(int(number), kind.lstrip("*"), name, kind.startswith("*"))
        for number, kind, name in map(str.split, lines)
    )
    for message, lines in _MESSAGES.items()
}
