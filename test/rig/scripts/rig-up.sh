#!/usr/bin/env bash
# Starts a local stand-in for Athena's engine: Trino over moto (Glue, S3, SQS, STS).
# Installs both, and the temporal and duckdb CLIs, on first use.
# Prints `export` lines on stdout, progress on stderr:
#
#   eval "$(./rig-up.sh)"
#
# Settings: RIG_HOME, RIG_MOTO_PORT, RIG_TRINO_PORT, RIG_TRINO_HEAP, RIG_WAIT_SECONDS.
# ../README.md describes them.
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
home=${RIG_HOME:-$HOME/.cache/daybook-rig}
moto_port=${RIG_MOTO_PORT:-15000}
trino_port=${RIG_TRINO_PORT:-18080}
heap=${RIG_TRINO_HEAP:-3G}
wait_seconds=${RIG_WAIT_SECONDS:-180}
packages=(trino-server=434 moto=5.1.22)
tool_packages=(temporalio-cli duckdb-cli=1.5.1)

mkdir -p "$home"
home=$(cd "$home" && pwd)
prefix=$home/env
tools=$home/tools
trino=$prefix/opt/trino-server
run=$home/run
moto_url=http://127.0.0.1:$moto_port
trino_url=http://127.0.0.1:$trino_port

say() { echo "rig: $*" >&2; }
die() { say "$*"; exit 1; }
get() { curl -fsS --noproxy '*' --max-time 5 "$@" 2>/dev/null; }

# A recorded pid counts only while its command line still names this rig.
alive() {
  [[ -f $run/$1.pid ]] && [[ $(ps -ww -o args= -p "$(<"$run/$1.pid")") == *"$prefix/"* ]]
}

# install_env DIR PACKAGE... does nothing when DIR already holds those packages.
install_env() {
  local dir=$1
  shift
  [[ $(cat "$dir/.rig-packages" 2>/dev/null) != "$*" ]] || return 0
  command -v micromamba >/dev/null || die "micromamba is not on PATH"
  say "installing $* into $dir"
  rm -rf "$dir"
  micromamba create -y -q -p "$dir" --override-channels -c conda-forge "$@" >&2
  echo "$*" >"$dir/.rig-packages"
}

print_exports() {
  cat "$run/endpoints.env"
  printf 'export RIG_TEMPORAL=%q\nexport RIG_DUCKDB=%q\n' "$tools/bin/temporal" "$tools/bin/duckdb"
}

# The tools have their own folder, so that changing them never disturbs a running rig.
install_env "$tools" "${tool_packages[@]}"

if alive moto && alive trino && [[ -f $run/endpoints.env ]]; then
  say "already running"
  print_exports
  exit 0
fi
RIG_HOME=$home "$here/rig-down.sh" 2>/dev/null

install_env "$prefix" "${packages[@]}"

"$prefix/bin/python" - "$moto_port" "$trino_port" <<'PY' || die "set RIG_MOTO_PORT and RIG_TRINO_PORT to free ports"
import socket, sys
for port in sys.argv[1:]:
    try:
        socket.create_server(("127.0.0.1", int(port))).close()
    except (OSError, ValueError, OverflowError) as err:
        sys.exit(f"rig: cannot use port {port}: {err}")
PY

rm -rf "$run"
mkdir -p "$run/etc/catalog" "$run/plugin" "$run/tmp"
# Loading two plugins instead of all of them is what keeps the start short.
ln -s "$trino/plugin/iceberg" "$trino/plugin/hive" "$run/plugin/"

cat >"$run/etc/config.properties" <<CONF
coordinator=true
node-scheduler.include-coordinator=true
node.environment=rig
node.id=rig
node.bind-ip=127.0.0.1
node.internal-address=127.0.0.1
http-server.http.port=$trino_port
http-server.log.enabled=false
discovery.uri=$trino_url
plugin.dir=$run/plugin
web-ui.enabled=false
query.max-history=30
query.min-expire-age=30s
task.info.max-age=30s
CONF

aws_properties="hive.metastore.glue.region=us-east-1
hive.metastore.glue.endpoint-url=$moto_url
hive.metastore.glue.aws-access-key=test
hive.metastore.glue.aws-secret-key=test
hive.s3.endpoint=$moto_url
hive.s3.region=us-east-1
hive.s3.path-style-access=true
hive.s3.ssl.enabled=false
hive.s3.aws-access-key=test
hive.s3.aws-secret-key=test"

# One catalog for both table kinds, as in Athena: Iceberg tables are redirected.
cat >"$run/etc/catalog/awsdatacatalog.properties" <<CONF
connector.name=hive
hive.metastore=glue
hive.iceberg-catalog-name=iceberg
hive.security=allow-all
hive.non-managed-table-writes-enabled=true
hive.partition-projection-enabled=true
hive.recursive-directories=true
hive.parquet.use-column-names=true
hive.collect-column-statistics-on-write=false
hive.max-partitions-per-writers=100
hive.text.max-line-length=32000000B
$aws_properties
CONF

cat >"$run/etc/catalog/iceberg.properties" <<CONF
connector.name=iceberg
iceberg.catalog.type=glue
iceberg.hive-catalog-name=awsdatacatalog
iceberg.file-format=PARQUET
iceberg.expire_snapshots.min-retention=0s
iceberg.remove_orphan_files.min-retention=0s
iceberg.extended-statistics.enabled=false
$aws_properties
CONF

cat >"$run/endpoints.pending" <<CONF
export AWS_ENDPOINT_URL=$moto_url
export AWS_REGION=us-east-1
export AWS_DEFAULT_REGION=us-east-1
export AWS_ACCESS_KEY_ID=test
export AWS_SECRET_ACCESS_KEY=test
export AWS_EC2_METADATA_DISABLED=true
export RIG_TRINO_URL=$trino_url
export RIG_PYTHON=$(printf %q "$prefix/bin/python")
CONF
unset AWS_PROFILE AWS_SESSION_TOKEN JAVA_TOOL_OPTIONS
# shellcheck source=/dev/null
source "$run/endpoints.pending"

# From here on, a failed or interrupted start leaves nothing running.
trap 'RIG_HOME=$home "$here/rig-down.sh"' EXIT
cd "$run"

nohup "$prefix/bin/python" "$here/moto-start.py" "$moto_port" </dev/null >moto.log 2>&1 &
echo $! >moto.pid

# Planning takes most of the time. The classes that Trino generates for a query are gone before optimising them pays.
echo '[{match: ["io/trino/$gen/*.*"], c2: {Exclude: true}}]' >etc/compiler.json
nohup "$prefix/bin/java" -cp "$trino/lib/*" \
  "-Xmx$heap" "-Xms$heap" -XX:+UseParallelGC -XX:+ExitOnOutOfMemoryError -XX:ReservedCodeCacheSize=512M \
  -XX:+UnlockDiagnosticVMOptions -XX:CompilerDirectivesFile=etc/compiler.json -XX:-DisplayVMOutput \
  -Djdk.attach.allowAttachSelf=true -Dfile.encoding=UTF-8 -Duser.timezone=UTC \
  -Dcom.amazonaws.sdk.disableEc2Metadata=true \
  -Dcom.sun.management.jmxremote.host=127.0.0.1 -Djava.rmi.server.hostname=127.0.0.1 \
  "-Djava.io.tmpdir=$run/tmp" -Dconfig=etc/config.properties \
  io.trino.server.TrinoServer </dev/null >trino.log 2>&1 &
echo $! >trino.pid

moto_ready() { get -o /dev/null "$moto_url/moto-api/"; }

# Trino says it has started before it can schedule work, so run a query that reads Glue.
trino_ready() {
  local page next
  [[ $(get "$trino_url/v1/info") == *'"starting":false'* ]] || return 1
  page=$(get -H 'X-Trino-User: rig' -d 'SHOW SCHEMAS FROM awsdatacatalog' "$trino_url/v1/statement") || return 1
  while [[ $page =~ \"nextUri\":\"([^\"]+)\" ]]; do
    next=${BASH_REMATCH[1]}
    page=$(get -H 'X-Trino-User: rig' "$next") || return 1
  done
  [[ $page == *'"state":"FINISHED"'* ]]
}

deadline=$((SECONDS + wait_seconds))
for name in moto trino; do
  until "${name}_ready"; do
    sleep 0.5
    if ! alive "$name" || ((SECONDS > deadline)); then
      tail -n 30 "$name.log" >&2
      die "$name did not become ready; see $run/$name.log"
    fi
  done
done

trap - EXIT
mv endpoints.pending endpoints.env
say "ready; logs are in $run"
print_exports
