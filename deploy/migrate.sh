#!/bin/sh
# Brings the schema up to date. On the first start, it also leaves an admin key in the folder given.
set -eu
umask 077
honam db upgrade
key=$(honam keys create admin --scopes all --if-first)
if [ -n "$key" ]; then
    echo "$key" > "$1/admin-key"
fi
