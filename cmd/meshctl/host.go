package main

import "github.com/urfave/cli/v3"

func hostCommands() []*cli.Command { return nil }
