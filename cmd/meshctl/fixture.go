package main

import "github.com/urfave/cli/v3"

func fixtureCommands() []*cli.Command { return nil }
