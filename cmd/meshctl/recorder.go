package main

import "github.com/urfave/cli/v3"

func recorderCommands() []*cli.Command { return nil }
