---
One member first:
  - >-
    With a wrong setting, certificate, CA or version, etcd may start normally and still reject its clients. The
    playbooks therefore apply such a change to one follower first. That member must then serve a read and a write in two
    tests:
  - >-
    1. From another member's host, at a URL that the member advertises. If no other host has reached the member, the
    test runs on its own host. If even that host could not reach the advertised URL before the change, for example
    behind NAT, the test uses a URL at which the member listens.
  - >-
    2. From each API server's host, over gRPC and with that API server's certificates. Your other clients are not
    tested.
  - >-
    If a test fails, the change is rolled back on that member, and the run fails with the reason. No other member has
    been changed. If hosts get different values for a setting, each value is tested on one member.
  - >-
    The test write is a transaction whose condition is never true, so it goes through raft but stores no key. While an
    alarm is raised, only the read is tested.
  - >-
    Two mistakes are refused before any restart: a quota that is smaller than the database, and a certificate or CA that
    is not valid according to a host's own clock.
  - >-
    If a run is interrupted during the test, C(status) reports C(change-unfinished). The next playbook that changes the
    members first finishes the test, or rolls the change back. Only C(maintain) refuses instead, and C(restore) ends the
    test.
  - >-
    Three changes cannot be rolled back:
  - >-
    - a CA file that you replaced by hand;
  - >-
    - a package upgrade, if no package repository still offers the old version;
  - >-
    - an upgrade to a new minor version in a cluster of one member.
