# Source this, after programs.sh, for start_postgres and stop_postgres: a temporary server on loopback,
# named by HONAM_TEST_POSTGRES_URL.

as_postgres_owner() {
    # PostgreSQL refuses to run as root.
    if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

start_postgres() {
    compgen -G '/usr/lib/postgresql/*/bin/initdb' > /dev/null || install_packages postgresql
    postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
    postgres_home=$(as_postgres_owner mktemp -d /tmp/honam-postgres.XXXXXX)
    local port password
    port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    password=$(python3 -c 'import secrets; print(secrets.token_hex(16))')
    echo "$password" | as_postgres_owner tee "$postgres_home/password" > /dev/null
    as_postgres_owner "$postgres_bin/initdb" --pgdata "$postgres_home/data" --username tester --encoding UTF8 --no-locale \
        --auth scram-sha-256 --pwfile "$postgres_home/password" > /dev/null
    as_postgres_owner "$postgres_bin/pg_ctl" start --silent --wait --pgdata "$postgres_home/data" \
        --log "$postgres_home/log" --options "-h 127.0.0.1 -p $port -k $postgres_home"
    export HONAM_TEST_POSTGRES_URL="postgresql://tester:$password@127.0.0.1:$port/postgres"
}

stop_postgres() {
    if [ -n "${postgres_home:-}" ]; then
        as_postgres_owner "$postgres_bin/pg_ctl" stop --silent --mode fast --pgdata "$postgres_home/data" || true
        rm -rf "$postgres_home"
    fi
}
