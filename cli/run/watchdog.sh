# Kills a process and all that it started, once standard input closes. The kernel closes it however
# our parent ends, SIGKILL included.
#
# The first line is the process, which leads a group. Each further line asks us to note its
# descendants, before a signal orphans them, and is answered with an empty line.

trap '' HUP INT QUIT TERM PIPE

# Sets `identity` to PID:START_TIME, since a process id alone may be given out again.
identify() {
    read -r stat <"/proc/$1/stat" || return
    set -- "$1" ${stat##*) }
    identity=$1:${21}
}

# Those that moved to groups of their own can be found only where Linux's /proc lists them.
note_family() {
    identify "$1" || return
    noted="$noted $identity"
    for list in /proc/"$1"/task/*/children; do
        children=
        read -r children <"$list"
        for child in $children; do note_family "$child"; done
    done
}

noted=
read -r leader || exit
while read -r _; do
    note_family "$leader"
    echo
done

kill -s STOP -- "-$leader"
note_family "$leader"
kill -s KILL -- "-$leader"
for known in $noted; do
    process=${known%:*}
    identify "$process" && [ "$identity" = "$known" ] && kill -s KILL -- "-$process" "$process"
done
