#!/bin/sh
# A crude grader for `fleetcoord run --grade`. Put your tests or a judge in its place.
if [ "$FLEETCOORD_EXIT_CODE" != 0 ]; then
    echo 0
elif [ -f "$FLEETCOORD_TASK_FILE" ] && grep -qi '^state: *done' "$FLEETCOORD_TASK_FILE"; then
    echo '{"outcome": "productive", "reward": 1, "done": true}'
else
    echo 0.5
fi
