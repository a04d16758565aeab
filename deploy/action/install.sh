#!/bin/bash
# Installs a release of meshbench on the job's PATH, and gives the action's later steps their places and names.
set -euo pipefail

fail() {
	echo "meshbench: $*" >&2
	exit 1
}

download() {
	curl --fail --silent --show-error --location --retry 3 --output "$2" -- "$1" ||
		fail "$1 cannot be downloaded; check the inputs version and releases-url"
}

sha256() {
	if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d' ' -f1
}

case $RUNNER_OS/$RUNNER_ARCH in
Linux/X64) platform=linux_amd64 ;;
Linux/ARM64) platform=linux_arm64 ;;
macOS/X64) platform=darwin_amd64 ;;
macOS/ARM64) platform=darwin_arm64 ;;
*) fail "the action runs on Linux and macOS, on X64 or ARM64, and not on $RUNNER_OS on $RUNNER_ARCH" ;;
esac

release='^v?[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$'
version=$INPUT_VERSION
if [[ -z $version && $ACTION_REF =~ $release ]]; then
	version=$ACTION_REF
fi
if [[ ${version:-latest} == latest ]]; then
	from=${INPUT_RELEASES_URL%/}/latest/download
elif [[ $version =~ $release ]]; then
	from=${INPUT_RELEASES_URL%/}/download/v${version#v}
else
	fail "the version $(printf %q "$version") is neither latest nor a release such as 0.1.0"
fi

top=$RUNNER_TEMP/meshbench
mkdir -p "$top"
download "$from/checksums.txt" "$top/checksums.txt"
entry=$(grep -m1 -E "^[0-9a-f]{64}  meshbench_[0-9A-Za-z.-]+_$platform\.tar\.gz$" "$top/checksums.txt") ||
	fail "$from has no archive for $platform"
sum=${entry%% *}
archive=${entry##* }

programs=$top/$sum
if [[ ! -d $programs ]]; then
	download "$from/$archive" "$top/$archive"
	[[ $(sha256 <"$top/$archive") == "$sum" ]] || fail "$archive does not match its checksum, so it is not installed"
	unpacked=$(mktemp -d "$top/unpacked-XXXXXX")
	tar -xzf "$top/$archive" -C "$unpacked" meshctl meshbenchd
	mv "$unpacked" "$programs"
fi
echo "$programs" >>"$GITHUB_PATH"

# A name that is no version, such as `native` or `dev`, moves on, so its builds are kept for a day.
key=
if [[ -n $INPUT_FIRMWARE && $INPUT_FIRMWARE != builtin && $INPUT_FIRMWARE != */* && ! -d $INPUT_FIRMWARE ]]; then
	key=${archive%.tar.gz}-firmware-$(sha256 <<<"$INPUT_FIRMWARE")
	[[ $INPUT_FIRMWARE =~ $release ]] || key+=-$(date -u +%F)
fi

# The random part keeps the artifacts of a matrix apart.
results=$(mktemp -d "$top/meshbench-$GITHUB_JOB-XXXXXX")
# A job may use the action again. Each use has a library of its own, at a path that the cache will know again.
home=$top/home-$(sha256 <<<"$INPUT_FIRMWARE" | cut -c1-8)
{
	echo "home=$home"
	echo "firmware-key=$key"
	echo "results=$results"
	echo "artifact=${results##*/}"
} >>"$GITHUB_OUTPUT"
