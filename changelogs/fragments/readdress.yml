---
minor_changes:
  - >-
    readdress - this new playbook and entry point gives members the addresses that their hosts now have, or that
    ``etcd_address`` names. It works as a planned move with no pause, and without quorum after all hosts have moved.
  - >-
    status - the finding ``moved`` now comes before the lost quorum that it causes, and its fix is ``readdress``. The
    finding ``readdress-unfinished`` is new.
bugfixes:
  - >-
    restore - on a kubeadm control plane with a new address it stopped everything and then failed. It now refuses first.
  - A change of a stacked member's client URLs now also changes kubeadm's annotation in its manifest.
  - A member is no longer reported as unhealthy because an election has dropped the read that checks it.
  - >-
    An API server whose unit was edited while it was stopped no longer starts with its old endpoints. systemd now reads
    the unit again.
security_fixes:
  - The password is no longer sent to a member of another cluster that has taken over a member's address.
