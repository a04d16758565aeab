package main

import "github.com/urfave/cli/v3"

func loopCommands() []*cli.Command { return nil }
