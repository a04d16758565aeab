package main

import (
	"context"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
)

func firmwareCommands() []*cli.Command { return nil }

// pullIfMissing is --pull on serve and test.
func pullIfMissing(context.Context, *meshbench.Workbench, string) error { return nil }
