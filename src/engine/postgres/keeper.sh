# Runs a private server for as long as its standard input stays open and silent, then stops it and removes its folder.
# The input closes however the program that started it ends, so nothing is left even after SIGKILL.
folder=$1 programs=$2 kilobytes=$3
shift 3
trap : HUP INT TERM PIPE
exec 2>"$folder/log"
if "$programs/initdb" -D "$folder/data" -U admin -A trust -E UTF8 --locale=C.UTF-8 --no-sync --wal-segsize=1 \
    </dev/null >/dev/null; then
    (
        ulimit -c 0
        ulimit -d "$kilobytes"
        exec "$programs/postgres" -D "$folder/data" -k "$folder" "$@"
    ) </dev/null >/dev/null &
    server=$!
    echo started
fi
exec >/dev/null
read -r _
if [ -n "$server" ]; then
    # QUIT stops it at once, but is ignored until it has set up its handlers.
    kill -TERM "$server"
    kill -QUIT "$server"
    wait "$server"
fi
rm -rf "$folder"
