#!/bin/sh
# The baseline S: grow one member to three with etcdctl over SSH, with no check of any kind.
# Usage: grow.sh SSH_CONFIG FIRST SECOND THIRD. The joiners' env files are in place.
set -eu
config=$1 first=$2
shift 2
on() { ssh -F "$config" "$@"; }
for joiner; do
    id=$(on "$first" "until etcdctl member add m --learner --peer-urls=http://$joiner:2380 2>/dev/null; do sleep 0.05; done" |
        awk '/^Member/ { print $2 }')
    on "$joiner" sudo systemctl start etcd
    on "$first" "until etcdctl member promote $id >/dev/null 2>&1; do sleep 0.05; done"
done
