package main

import "github.com/urfave/cli/v3"

func searchCommands() []*cli.Command { return nil }
