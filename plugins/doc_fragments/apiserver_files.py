# SPDX-License-Identifier: GPL-3.0-or-later
"""How an API server's endpoints are read and changed, by the module kube_apiserver_etcd and by the roles."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
notes:
  - >-
    The playbooks run the same code on the group C(kube_apiserver), one host at a time. The host needs neither etcdctl
    nor kubectl. The module connects to the old and the new endpoints over gRPC, with the API server's certificates.
    Endpoints that stay keep their order. The new process is ready when it passes C(/readyz).
  - >-
    If the server is not running, the module edits its file and does not start it.
  - >-
    Until the new process is ready, the old file is kept in C(/var/lib/quorate-etcd/kube-apiserver/). If the run is
    interrupted, the next run uses it to finish or undo the change. The server is also restarted if its process has
    different etcd flags than its file, or if its CA file changed after it started.
  - >-
    If anonymous requests are turned off, the module needs credentials to read C(/readyz). It tries the kubeconfig of
    kubeadm, k3s, rke2 or microk8s, the server's kubelet client certificate, and the first token in the server's token
    file. If none works, and the server keeps rejecting the requests for 8 seconds, the module assumes that it is
    serving, and prints a warning.
  - >-
    The module can read and edit these kinds of configuration:
  - >-
    - A static pod, in YAML or JSON. The flag can be an item of C(command) or C(args), with or without quotes, in a
    block list or a flow list. The flag and its value can be two items. It can also be in an C(sh -c) string, or come
    from a variable in the container's C(env).
  - >-
    - A systemd unit. The flag can be in C(ExecStart) in the unit or a drop-in, or in a variable from C(Environment=) or
    C(EnvironmentFile=).
  - >-
    - A file of arguments with one flag on each line, as in microk8s, or a wrapper script that C(ExecStart) names.
  - >-
    - k3s and rke2. The setting is C(datastore-endpoint), in C(config.yaml), C(config.yaml.d), the unit or its env file.
  - >-
    If the flag is given several times, its values are combined. The spelling C(--etcd_servers) is also recognized. If a
    shell computes the value, or if it depends on a YAML anchor, the run stops and names the file and the line.
  - >-
    The options C(ca_file), C(cert_file) and C(key_file) set the three C(--etcd-*file) flags, or k3s's
    C(datastore-*file) settings. They are paths on the host, and may contain only letters, digits and C(. _ - + @)
    between the slashes.
  - >-
    Static pods and units are tested with Kubernetes 1.34. For k3s, rke2 and microk8s, only the file edits are tested.
  - >-
    What the module does depends on the endpoints that the server has now:
  - >-
    - Members of this cluster. The list is updated. An endpoint counts as a member if its name resolves to one, or if it
    is a member's peer port.
  - >-
    - A working loopback address or load balancer, a socket, or an SQL address. The list is kept, and the run says so.
  - >-
    - Members and a working loopback address. The loopback address is kept, and the rest is updated.
  - >-
    - An entry in C(--etcd-servers-overrides) that names this cluster. That entry is updated. If C(--etcd-servers) names
    another cluster, it is kept, even with C(switch_cluster).
  - >-
    - Another cluster. The module refuses, unless you set C(switch_cluster).
  - >-
    - Endpoints of which none answers. The list is updated if one of them is in C(endpoints), in C(member_urls) or in
    the cluster's member list. Otherwise the module refuses, unless you set C(switch_cluster).
  - >-
    With C(rollout: false), the module cannot ask the cluster. If you give C(member_urls), it follows the last rule
    above, and keeps a loopback address. If you do not, it replaces a list that it does not recognize, and prints a
    warning.
  - >-
    The module refuses if none of the new endpoints answers, if one is a peer port or a learner, if they belong to
    several clusters, if a second file in the manifests folder defines the same pod, or if the server would lose its
    other etcd cluster. Several clusters often mean that a new member has created its own. If only some endpoints do not
    answer, it continues with a warning.
  - >-
    C(kubeadm upgrade) rewrites the API server's manifest from C(etcd.external) in kubeadm's configuration. The module
    therefore updates C(etcd.external) in two places:
  - >-
    - The configuration file. You can name it in C(kubeadm_config). Otherwise the module looks at
    C(/etc/kubernetes/kubeadm*), C(/etc/kubeadm/*) and C(/run/kubeadm/*). It also edits C(/root/kubeadm*) if that file
    contains a known endpoint.
  - >-
    - The ConfigMap C(kubeadm-config). The module changes it through this host's API server, with C(admin.conf) or
    C(super-admin.conf). If that fails, you get a warning.
  - >-
    The module also updates C(httpEndpoints), which keeps its own scheme and port, and C(etcd-servers) and
    C(etcd-servers-overrides) under C(apiServer.extraArgs). It does not change the configuration of a stacked etcd
    (C(etcd.local)). Use the playbooks for that.
"""
