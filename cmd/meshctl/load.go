package main

import "github.com/urfave/cli/v3"

func loadCommands() []*cli.Command { return nil }
