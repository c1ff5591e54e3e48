---
Space:
  - >-
    Sizes include the unused rest of each page. A prefix includes the longer ones below it.
  - >-
    Kubernetes' keys under C(/registry) are also listed by resource and namespace. Delete those only with kubectl.
  - >-
    With over 40,000 prefixes or 50,000 rewritten keys, the figures of the smaller ones can be too low.
When a cause of slowness is named:
  - >-
    The disk is named if ten syncs, and over 1%, took more than 16 ms in the log or 32 ms in the database. Three are
    enough if they are half of all. The finding is C(slow-disk).
  - >-
    The network is named if some round trips take a twentieth of the election timeout, which by default gives 50 ms. The
    finding is C(slow-network).
  - >-
    The network is also named, with no finding, if some round trips take 10 ms, and ten times as long as the fastest.
  - >-
    The load is named if a member with a fast disk had five requests over 100 ms, or has 1,000 entries to apply.
  - >-
    The timers are named if all round trips take a twentieth of the election timeout. The finding is C(slow-network).
  - >-
    The timers are also named, with no finding, if one member's election timeout is under five of another's heartbeats,
    or is under 1 s while heartbeats are late or the leader is unstable.
  - >-
    etcd's advice is that 99% of the log's syncs take under 10 ms, and of the commits under 25 ms. Its buckets double
    from 1 ms, so 16 and 32 ms are the first bounds that prove more. The times include waiting for a CPU. A round trip
    is a TCP handshake with the peer port, as the kernel has timed it. Longer timers hide a slow disk and delay each
    failover, so they are advised, and never set by a C(fix).
