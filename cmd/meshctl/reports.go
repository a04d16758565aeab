package main

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"
)

// reportFlags name the files with verdicts that a command writes.
var reportFlags = []string{"junit", "html"}

// clearReports removes what an earlier run left where this command line will write its reports, so that a run
// which ends without a verdict, however early, leaves none. It reads the arguments itself, since they may not parse.
func clearReports(cmd *cli.Command, args []string) {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	if slices.ContainsFunc(args, func(arg string) bool { return arg == "-h" || arg == "-help" || arg == "--help" }) {
		return
	}
	for len(args) > 0 && cmd.Command(args[0]) != nil {
		cmd, args = cmd.Command(args[0]), args[1:]
	}
	for i, arg := range args {
		name, path, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		isNamed := func(f cli.Flag) bool { return slices.Contains(f.Names(), name) }
		isReport := strings.HasPrefix(arg, "-") && slices.Contains(reportFlags, name)
		if !isReport || !slices.ContainsFunc(cmd.Flags, isNamed) {
			continue
		}
		if !joined && i+1 < len(args) {
			path = args[i+1]
		}
		clearReport(path)
	}
}

// clearReport leaves alone what is no report, such as the first shard in `merge --junit shard-*.json`.
func clearReport(path string) {
	if !isMarkup(path) {
		return
	}
	err := os.Truncate(path, 0) // also behind a link, and in a directory that cannot be written
	if info, _ := os.Lstat(path); info != nil && info.Mode().IsRegular() && os.Remove(path) == nil {
		return
	}
	if err != nil {
		remark("warning: the report of an earlier run stays: %v", err)
	}
}

func isMarkup(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	first := make([]byte, 1)
	_, err = io.ReadFull(file, first)
	return err == nil && first[0] == '<'
}
