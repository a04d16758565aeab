// Command meshctl serves a simulated LoRa mesh to an app, tests against it, and asks what happened.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/urfave/cli/v3"

	"github.com/meshbenchd/meshbench/cmd/internal/daemon"
	"github.com/meshbenchd/meshbench/internal/version"
)

// errCheckFailed ends a command with status 1, once it has printed what failed.
var errCheckFailed = daemon.ErrCheckFailed

func main() {
	cmd := root()
	clearReports(cmd, os.Args[1:])
	os.Exit(daemon.Main(cmd))
}

func root() *cli.Command {
	return &cli.Command{
		Name:                            "meshctl",
		Usage:                           "test apps, bots and firmware against a simulated LoRa mesh",
		Version:                         version.String(),
		EnableShellCompletion:           true,
		ConfigureShellCompletionCommand: func(c *cli.Command) { c.Hidden, c.Category = false, "Tools" },
		Commands: slices.Concat(
			category(
				"Basics",
				[]*cli.Command{serveCommand(), testCommand(), mergeCommand(), replayCommand()},
				searchCommands(),
				loopCommands(),
			),
			category(
				"During a session",
				sessionCommands(),
				consoleCommands(),
				[]*cli.Command{runCommand(), faultCommand()},
				loadCommands(),
			),
			category("Recordings", recorderCommands()),
			category("Setup", fixtureCommands(), mapCommands(), firmwareCommands(), hostCommands()),
			category("Tools", frontCommands(), []*cli.Command{callCommand(), versionCommand()}),
		),
	}
}

func category(name string, groups ...[]*cli.Command) []*cli.Command {
	commands := slices.Concat(groups...)
	for _, c := range commands {
		c.Category = name
	}
	return commands
}

func versionCommand() *cli.Command {
	return &cli.Command{Name: "version", Usage: "print the version", Action: func(context.Context, *cli.Command) error {
		fmt.Println("meshctl", version.String())
		return nil
	}}
}
