#!/bin/sh
# Drives a running daemon (`meshbenchd` or `meshctl serve`) with curl and jq alone.
set -eu

base=$(meshctl status --json | jq -r .http)
auth="Authorization: Bearer $(meshctl status --json | jq -r .token)"
# The header goes in through standard input, where other users' `ps` does not see it.
api() {
  path=$1
  shift
  echo "$auth" | curl --silent --show-error --fail-with-body --header @- "$base/v1/$path" "$@"
}

# A session from bench.create stays until bench.end.
session=$(api bench/create -d '{"spec": {"fixture": "line", "seed": 7}}' | jq -r .id)
trap 'api bench/end -d "{\"session\": \"$session\"}" | jq -r "\"digest \" + .digest"' EXIT

# What changes nothing can be a GET.
api "bench/nodes?session=$session" | jq -r '.nodes[].name'

api console/send -d "{\"session\": \"$session\", \"node\": \"Alice\", \"to\": \"Bob\", \"text\": \"hello from curl\"}"
api "console/messages?session=$session&node=Bob&contains=curl&wait=1m" | jq -r '.messages[] | "\(.text) after \(.hops) hops"'

# Any method by name.
api call -d "{\"id\": 1, \"method\": \"console.type\", \"params\": {\"session\": \"$session\", \"node\": \"East Hill\", \"command\": \"get repeat\"}}"

api "recorder/packets?session=$session&contains=curl" | jq -r '.packets[] | "\(.at) \(.node) sent it"'
