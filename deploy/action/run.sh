#!/bin/bash
# Runs the user's tests under meshctl. If they fail, it moves the recordings to RESULTS.
set -euo pipefail

arguments=("$INPUT_MODE" "--junit=$RESULTS/junit.xml")
case $INPUT_MODE in
test) ;;
chaos) arguments+=("--out=$RESULTS/chaos.yaml") ;;
*)
	echo "meshbench: the mode $(printf %q "$INPUT_MODE") is neither test nor chaos" >&2
	exit 2
	;;
esac
[[ -z $INPUT_FIXTURE ]] || arguments+=("--fixture=$INPUT_FIXTURE")
[[ -z $INPUT_FIRMWARE ]] || arguments+=("--firmware=$INPUT_FIRMWARE")
[[ -z $INPUT_SEEDS ]] || arguments+=("--seeds=$INPUT_SEEDS")
while read -r line; do
	[[ -z $line ]] || arguments+=("$line")
done <<<"$INPUT_ARGUMENTS"
[[ -z $INPUT_RUN ]] || arguments+=(-- bash --noprofile --norc -eo pipefail -c "$INPUT_RUN")

recordings=$MESHBENCH_HOME/recordings
rm -rf "$recordings" # those of an earlier use that passed
status=0
meshctl "${arguments[@]}" </dev/null || status=$?
if [[ $status != 0 && -d $recordings ]]; then
	mv "$recordings" "$RESULTS/recordings"
fi
exit "$status"
