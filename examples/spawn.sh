#!/bin/sh
# Runs one agent session. Start it from a timer, as many at once as you like.
exec fleetcoord run --agent bob --max-runtime 50m --grade ./grade.sh -- sh -c '
  case $FLEETCOORD_HARNESS in
    claude-code) exec claude -p --model "$FLEETCOORD_MODEL" "$FLEETCOORD_BRIEF" ;;
    codex)       exec codex exec --model "$FLEETCOORD_MODEL" "$FLEETCOORD_BRIEF" ;;
    gptme)       exec gptme -n --model "$FLEETCOORD_MODEL" "$FLEETCOORD_BRIEF" ;;
    *)           echo "no harness for \"$FLEETCOORD_HARNESS\": see [arms] in fleet.toml" >&2; exit 1 ;;
  esac'
