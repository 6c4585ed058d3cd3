#!/bin/sh
# Runs a Grid Engine of one host from Debian's packages, with all its state in $SGE_ROOT, and prints "ready".
# It expects network and process namespaces of its own, so nothing else can reach it and its daemons end with it.
set -e
ip link set lo up
common=$SGE_ROOT/default/common
mkdir -p "$common" "$SGE_ROOT/qmaster/job_scripts" "$SGE_ROOT/database" "$SGE_ROOT/execd"
cd "$SGE_ROOT"
ln -s /var/lib/gridengine/bin /var/lib/gridengine/lib /var/lib/gridengine/util /var/lib/gridengine/utilbin .
echo localhost > "$common/act_qmaster"
echo "localhost $(hostname)" > "$common/host_aliases"
sed "s/sgeadmin/none/; s#/var/spool/gridengine/spooldb#$SGE_ROOT/database#; s#/var/spool/gridengine#$SGE_ROOT#" \
    /var/lib/gridengine/default/common/bootstrap > "$common/bootstrap"
sed "s/^\(min_[ug]id\).*/\1 0/; s#/var/spool/gridengine#$SGE_ROOT#; s/^load_report_time.*/load_report_time 1/" \
    /usr/share/gridengine/default-configuration > configuration
/usr/lib/gridengine/spoolinit berkeleydb libspoolb "$SGE_ROOT/database" init
/usr/lib/gridengine/spooldefaults configuration configuration
/usr/lib/gridengine/spooldefaults complexes /usr/share/gridengine/util/resources/centry
/usr/lib/gridengine/spooldefaults usersets /usr/share/gridengine/util/resources/usersets
/usr/lib/gridengine/spooldefaults managers root

sge_qmaster
# The daemon returns before it listens.
timeout 30 sh -c "until qconf -sm > /dev/null 2>&1; do sleep 0.2; done"
qconf -as localhost
qconf -ssconf | sed 's/^schedule_interval.*/schedule_interval 0:0:1/' > scheduler
qconf -Msconf scheduler
qconf -sq | sed 's/^qname.*/qname all.q/; s/^hostlist.*/hostlist localhost/; s/^slots.*/slots 4/' |
    sed 's/^load_thresholds.*/load_thresholds NONE/; s/^pe_list.*/pe_list NONE/' > queue
qconf -Aq queue
sge_execd
echo ready
exec sleep infinity
