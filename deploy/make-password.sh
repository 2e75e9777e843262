#!/bin/sh
# Makes the database's password on the first start, in the folder given.
set -eu
umask 077
if [ ! -s "$1/postgres-password" ]; then
    python -c 'import secrets; print(secrets.token_hex(32))' > "$1/postgres-password"
fi
echo "*:*:*:honam:$(cat "$1/postgres-password")" > "$1/pgpass"
