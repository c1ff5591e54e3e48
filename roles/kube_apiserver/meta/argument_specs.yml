---
# Written by tools/argument_specs.py from role_variables.py, entry_points.py and meta/rules. Change those, and run
# `make docs`.
# Booleans, numbers, lists and dictionaries are `raw`, because Ansible's own types refuse what a survey gives, such as
# a blank. The roles convert and check them.
# The secrets lack `no_log`, with which ansible-core 2.15 refuses a Vault-encrypted value. Validation quotes only a
# value that fails, and a `raw` or a `str` with no choices cannot.
argument_specs:
  main:
    short_description: Point the API servers at the etcd cluster
    description:
      - Gives each API server the voters' client URLs, one server at a time, and rolls back one that does
        not become ready. Where the cluster's CA key is at hand, it also issues a client certificate that
        is missing, wrong or due.
      - It observes etcd's hosts from the API servers' play. Put what describes those hosts, such as C(etcd_service),
        in the inventory.
    options:
      etcd_group:
        description:
          - The inventory group of etcd's hosts. For the playbooks give it as an extra variable, because
            a play's C(hosts) sees no inventory variable.
          - For C(status), C(backup) and C(inspect) it may name the groups of several clusters, as a list
            or with commas.
        type: raw
        default: etcd
      etcd_lock_wait:
        description:
          - Seconds to wait for another run's lock on the hosts. With V(0) a locked host stops the run.
        type: raw
        default: 300
      etcd_lock_ttl:
        description:
          - Seconds, from 2 to 60, after which the lock of a run that has died frees itself.
        type: raw
        default: 45
      kube_apiserver_group:
        description:
          - The inventory group of the API servers that use this cluster. It need not exist. For the playbooks
            give it as an extra variable. One beside a stacked member is found without it.
        type: str
        default: kube_apiserver
      kube_apiserver_config_file:
        description:
          - The absolute path of the manifest, unit or other file that holds an API server's etcd endpoints.
            By default it is discovered.
        type: str
      kube_apiserver_switch_cluster:
        description:
          - Permission to point an API server at another etcd cluster than the one it uses now.
        type: raw
        default: false
      kube_apiserver_timeout:
        description:
          - Seconds that an API server gets to become ready after a change, before that is rolled back,
            or to answer.
        type: raw
        default: 180
