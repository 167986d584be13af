"""Makes the call that each line of stdin names, and prints one line of its answer."""

import json
import sys

from fleetcoord import Client

with Client() as fleet:
    calls = {
        "select": lambda: fleet.select(agent="bob").session,
        "report": lambda session, grade: (
            fleet.report(session, outcome="productive", reward=grade).name
        ),
        "tasks": lambda: len(fleet.tasks()),
        "why": lambda task: fleet.why(task).task.id,
        "health": lambda: fleet.health().heartbeat.state,
    }
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        print(json.dumps(calls[name](*arguments)), flush=True)
