#!/bin/sh
# A driver for `meshctl e2e` that works an app which reads commands and prints what it hears:
#
#     meshctl e2e --fixture meshtastic-town -- sh driver.sh meshtastic_app.py
#     meshctl e2e --fixture line -- sh driver.sh meshcore_app.py
#
# Copy it, and put your own app's means in each branch.
set -eu
app=$1 verb=$2 text=${3-}
keyboard=$MESHBENCH_SCRATCH/keyboard screen=$MESHBENCH_SCRATCH/screen

case $verb in
start)
	mkfifo "$keyboard"
	exec "${PYTHON:-python3}" -u "$app" "$text" "$MESHBENCH_TO" 0<>"$keyboard" >"$screen"
	;;
send | rename | tak-connect | tak-send) printf '%s %s\n' "$verb" "$text" 1<>"$keyboard" ;;
messages) sed -n 's/^message //p' "$screen" ;;
nodes) sed -n 's/^node //p' "$screen" ;;
tak) sed -n 's/^unit //p' "$screen" ;;
capture) cp "$screen" "$text/screen.txt" ;;
*) exit 77 ;;
esac
