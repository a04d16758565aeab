package main

import "github.com/urfave/cli/v3"

func frontCommands() []*cli.Command { return nil }
