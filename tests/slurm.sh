#!/usr/bin/env bash
# Runs a command beside a one-node SLURM on loopback with one fake GPU, then removes the cluster.
set -euo pipefail

[ "$(id -u)" = 0 ] || { echo "starting a test cluster takes root" >&2; exit 1; }
if [ -e /etc/slurm/slurm.conf ]; then
    echo "/etc/slurm/slurm.conf exists; this is for machines that are not part of a cluster" >&2
    exit 1
fi
state=$(mktemp -d)
node=$(hostname -s)

stop() {
    scancel --user root 2> /dev/null || true
    for daemon in slurmd slurmctld munged; do
        kill "$(cat "$state/$daemon.pid" 2> /dev/null)" 2> /dev/null || true
    done
    # A configuration without its controller would slow every later snakemake command.
    rm -f /etc/slurm/slurm.conf /etc/slurm/gres.conf
    sleep 2
    rm -rf "$state"
}
trap stop EXIT

chmod 755 "$state"
mkdir -p "$state/saved" "$state/spool" /etc/slurm
mknod "$state/gpu" c 1 3
echo "Name=gpu Type=toy File=$state/gpu" > /etc/slurm/gres.conf
{
    echo "ClusterName=vlb"
    echo "SlurmUser=root"
    echo "SlurmctldHost=$node(127.0.0.1)"
    echo "CommunicationParameters=NoCtldInAddrAny,NoInAddrAny"
    echo "AuthInfo=socket=$state/munge.socket"
    echo "StateSaveLocation=$state/saved"
    echo "SlurmdSpoolDir=$state/spool"
    for daemon in Slurmctld Slurmd; do
        echo "${daemon}PidFile=$state/${daemon,,}.pid"
        echo "${daemon}LogFile=$state/${daemon,,}.log"
    done
    echo "ProctrackType=proctrack/linuxproc"
    echo "SelectType=select/cons_tres"
    echo "SelectTypeParameters=CR_CPU_Memory"
    echo "SlurmdParameters=config_overrides"
    echo "MinJobAge=3600"
    echo "GresTypes=gpu"
    echo "NodeName=$node NodeAddr=127.0.0.1 CPUs=8 RealMemory=64000 Gres=gpu:toy:1"
    echo "PartitionName=plain Nodes=ALL Default=YES State=UP"
    echo "PartitionName=accelerated Nodes=ALL State=UP"
} > /etc/slurm/slurm.conf

mungekey --create --keyfile "$state/munge.key"
munged --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munged.pid" --log-file "$state/munged.log" --seed-file "$state/munged.seed"
slurmctld
slurmd
SECONDS=0
until [ "$(sinfo --noheader --partition plain --format %t)" = idle ]; do
    if [ "$SECONDS" -gt 120 ]; then
        tail -20 "$state"/slurm*.log >&2
        echo "the test cluster's node did not come up" >&2
        exit 1
    fi
    sleep 0.5
done

"$@"
