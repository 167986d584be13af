# Kills a process and all that it started, once standard input closes. The kernel closes it however
# our parent ends, SIGKILL included.
#
# The first line is the process, which leads a group. Each further line asks us to note its
# descendants, before a signal orphans them, and is answered with an empty line.

trap '' HUP INT QUIT TERM PIPE

# Those that moved to groups of their own can be found only where Linux's /proc lists them.
family() {
    noted="$noted $1"
    for list in /proc/"$1"/task/*/children; do
        children=
        read -r children <"$list"
        for child in $children; do family "$child"; done
    done
}

noted=
read -r leader || exit
while read -r _; do
    family "$leader"
    echo
done
kill -s STOP -- "-$leader"
family "$leader"
for process in $noted; do kill -s KILL -- "-$process" "$process"; done
