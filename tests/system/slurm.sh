#!/bin/bash
# Serve a one-node Slurm on loopback until standard input closes. Run as root, in new network and mount namespaces.
# The argument is MinJobAge.
set -euo pipefail
dir=$(mktemp -d)
daemons=()
trap 'scancel --me || true; kill "${daemons[@]}" || true; wait; rm -rf "$dir"' EXIT
chmod 755 "$dir"
mkdir "$dir"/{etc,spool,state}
host=$(hostname -s)

ip link set lo up
ip address add 127.0.0.2/8 dev lo   # getaddrinfo fails unless there is an address other than 127.0.0.1
mount --bind "$dir/etc" /etc/slurm # the executor plugin strips SLURM_CONF
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$dir/munge.sock
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
ReturnToService=2
MinJobAge=${1:-3600}
MailProg=/bin/true
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=debug Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF

serve() { "$@" >&2 </dev/null & daemons+=($!); }
await() {
    for _ in $(seq 120); do eval "$1" && return || sleep 0.5; done
    return 1
}
mungekey --create --keyfile "$dir/munge.key"
serve munged --foreground --key-file "$dir/munge.key" --socket "$dir/munge.sock" --pid-file "$dir/munge.pid" \
    --seed-file "$dir/munge.seed"
await '[ -S "$dir/munge.sock" ]'
serve slurmctld -D
serve slurmd -D
await '[ "$(sinfo --noheader --format %T)" = idle ]'
echo ready
read -r _ || true
