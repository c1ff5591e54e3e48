# SPDX-License-Identifier: GPL-3.0-or-later
"""How etcd's configuration files are read and edited, by the module etcd_config and by the roles."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
notes:
  - >-
    The playbooks edit a host's configuration as this module does. Their variables C(etcd_service) and
    C(etcd_config_file) stand for the options C(service) and C(path).
  - >-
    If no unit is named C(etcd) and several run etcd, the run stops and asks you to name one. Units and drop-ins are
    read from disk, so the collection also sees a change that systemd has not loaded yet.
  - >-
    A setting is changed in the place from which etcd gets it. If an option is set by a flag, the collection never adds
    a variable for it, because etcd 3.4 and later refuse to start with both. These are the places:
  - >-
    - In an env file, the last assignment is edited. If you remove the setting, all of its assignments are removed.
  - >-
    - An C(Environment=) line in a file under C(/etc) is edited. For one in a package's unit, the env file is edited,
    which overrides the unit.
  - >-
    - A flag in a unit or drop-in under C(/etc) is edited, even inside C(sh -c). So is a flag in C(ETCD_OPTS),
    C(DAEMON_ARGS) or another variable.
  - >-
    - For C(--name="${ETCD_NAME}"), as in the RPM's unit, the variable is edited. Only etcd 3.3 starts with this form.
  - >-
    - A YAML or JSON file that C(--config-file) or C(ETCD_CONFIG_FILE) names is edited. etcd then ignores flags and
    variables.
  - >-
    - The C(--env-file) of docker, podman or nerdctl is edited, with values that have no quotes.
  - >-
    - Behind a wrapper script, the unit's env file is edited, or the file that you name.
  - >-
    A new setting is added after its commented-out default, or else at the end of the file. It gets the same quotes and
    line ending as the rest of the file. If the unit reads no env file, the drop-in C(zz-quorate-etcd.conf) makes it
    read C(/etc/etcd/SERVICE.env). The same drop-in is used if you set an C(etcd_config_file) that the unit does not
    read yet.
  - >-
    In YAML, client TLS settings such as C(ETCD_CERT_FILE) go under C(client-transport-security). Peer TLS settings such
    as C(ETCD_PEER_CERT_FILE) go under C(peer-transport-security). Durations are written in nanoseconds, because etcd
    accepts no other unit there.
  - >-
    An edited file keeps its other content, owner, mode, extended attributes and symlinks.
  - >-
    In the following cases nothing is changed, and the message names the file and the line:
  - >-
    - The flag is in a package's unit. A package upgrade would undo the edit. Run C(systemctl edit --full etcd) to copy
    the unit to C(/etc).
  - >-
    - You want to remove a setting that a package's unit sets. An upgrade would undo that too. Set it to C("") instead,
    which etcd treats as not set.
  - >-
    - A flag is built from a variable, as in C(--name=etcd-${N}), or two options use the same variable. The edit could
    change other options. Write the value directly in the flag.
  - >-
    - A script or a shell computes the value. Only the running process shows the result. Change the script.
  - >-
    - The new value contains a line break. It would no longer be read as one value. Give a single line.
  - >-
    - The setting has a quote that is not closed, or systemd rejects the file. An edit could lose other lines, or make
    them take effect. Fix the line first.
  - >-
    - The YAML uses anchors or merge keys. The value then depends on another place in the file. Write the values out.
  - >-
    - The YAML has a tab, a no-break space or a typographic dash where it needs a space or a hyphen. The message names
    the character and its column. Type the line again.
  - >-
    - The option does not exist in etcd's YAML format, for example C(ETCD_PEER_CRL_FILE). etcd would ignore it.
    Configure etcd with flags or variables instead.
  - >-
    - The file is UTF-16, is larger than 1 MiB, or is a pipe. Check the path, or save the file as UTF-8.
  - >-
    The module and C(etcd_settings) refuse a misspelt choice, C(8GB) for bytes, C(100ms) for milliseconds, C(0100)
    (which etcd reads as octal), and a duration with no unit or in days. They refuse a URL with no scheme, with no port
    or with a path, and a DNS name to listen on. They refuse an election timeout below five heartbeats, and the
    compaction mode C(revision) with a duration.
  - >-
    Where the meaning is plain, a value is written as etcd spells it: C(yes) as C(true), C(8e9) as C(8000000000), and a
    URL without its final slash.
  - >-
    The module also refuses a quota that the database already exceeds, and a password in an C(ETCD_) variable, because
    etcd writes all of those to its log.
  - >-
    It writes these with a warning: a certificate or key that lacks its other half, C(ETCD_FORCE_NEW_CLUSTER), and the
    cluster state C(new) on a member that has data.
  - >-
    systemd does not read an env file as a shell does. The module warns of the following lines, and C(status) reports
    the first as C(glued-comment), the last as C(flag-and-variable), and the rest as C(unreadable-line):
  - >-
    - C(ETCD_NAME="a"  #note) gives etcd the value C(a#note). When the collection changes this setting, it moves the
    comment to its own line.
  - >-
    - C(export ETCD_NAME=a) is ignored.
  - >-
    - A setting directly after a byte order mark is ignored.
  - >-
    - A setting after a comment that ends in a backslash is ignored, if systemd is older than 254.
  - >-
    - V(ETCD_NAME=$(hostname\)) gives etcd the literal text V($(hostname\)).
  - >-
    - An indented continuation line in C(ETCD_INITIAL_CLUSTER) gives a member name that contains spaces.
  - >-
    - A quote that is not closed makes the following lines part of the value.
  - >-
    - A NUL byte, or bytes outside a comment that are not UTF-8, make systemd ignore the whole file.
  - >-
    - An option that is both a flag and a variable keeps etcd 3.4 and later from starting.
  - >-
    A member needs a restart if its running process has different settings than its files, for example after an
    interrupted run. C(status) reports this as C(restart-owed).
  - >-
    A running process does not show which values it read from a YAML file. The collection therefore saves the old values
    under C(/run/quorate-etcd/) before it edits such a file. If you edit the file by hand, there are no saved values.
    The collection then assumes that a restart is needed if the file is newer than the process.
  - >-
    The tests run against systemd 252. Versions before 241, and 254 and later, treat backslashes differently. The
    collection follows their rules, but is not tested against them.
  - >-
    If a service has etcd in its name and starts a container in another way, such as C(docker start), the collection
    reads the settings from the running process. It changes them only in a file that you name in C(etcd_config_file).
  - >-
    For containers, only the file edits are tested, without a container engine. Paths in a container's settings are
    reported as the container sees them.
  - >-
    The collection does not see variables from systemd's C(DefaultEnvironment=), and does not notice if an
    C(ExecStartPre=) command rewrites a file.
"""
