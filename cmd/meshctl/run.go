package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/app"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "run an app on a node, and say when it is ready",
		ArgsUsage: "-- COMMAND...",
		Description: "In the COMMAND and its config, ${MESHBENCH_ENDPOINT}, ${MESHBENCH_HOST} and ${MESHBENCH_PORT} " +
			"stand for the node's address, ${MESHBENCH_DIR} for a folder of its own, and ${MESHBENCH_CONFIG} for the " +
			"copy of the config there. Its output goes to standard error. If it ends by itself, the exit status is 1.",
		DisableSliceFlagSeparator: true,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "node", DefaultText: "the first companion", Usage: "the node's `NAME`"},
			&cli.StringFlag{Name: "kind", DefaultText: "tcp", Usage: "serve the node over `KIND`, as `meshctl serve` does"},
			&cli.StringFlag{Name: "config", TakesFile: true, Usage: "fill in a copy of this file or folder at `PATH`"},
			&cli.StringFlag{Name: "dir", TakesFile: true, Usage: "run it in `DIR`"},
			&cli.StringSliceFlag{Name: "env", Usage: "set `NAME=VALUE`; give it again for more"},
			&cli.StringFlag{Name: "timeout", DefaultText: "1m", Usage: "give it this `DURATION` to be ready, by the wall clock"},
			&cli.BoolFlag{Name: "tethered", Usage: "stop it once standard input has a byte or is closed"},
			sessionFlag(), jsonFlag(),
		},
		Action: withDaemon(runApp),
	}
}

func appCommandOf(cmd *cli.Command) (c app.Command, err error) {
	c = app.Command{
		Args: cmd.Args().Slice(), Config: cmd.String("config"), Dir: cmd.String("dir"), Env: cmd.StringSlice("env"),
		Output: os.Stderr,
	}
	if len(c.Args) == 0 {
		return c, apierr.Invalid.Errorf("give the app's command after --, such as: meshctl run -- python bot.py")
	}
	for _, variable := range c.Env {
		if !strings.Contains(variable, "=") {
			return c, apierr.Invalid.Errorf("--env %q is not NAME=VALUE", variable)
		}
	}
	if cmd.IsSet("kind") {
		c.Kind, err = codec.ParseWord[pb.EndpointKind](cmd.String("kind"))
		if err != nil {
			return c, fmt.Errorf("--kind: %w", err)
		}
	}
	c.Timeout, err = durationOf(cmd, "timeout")
	return c, err
}

func runApp(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	command, err := appCommandOf(cmd)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if cmd.Bool("tethered") {
		go func() {
			_, _ = os.Stdin.Read(make([]byte, 1)) // however it ends
			cancel()
		}()
	}
	about, err := wb.Describe(ctx)
	if err != nil {
		return err
	}
	running, err := app.Start(ctx, wb.In(about.GetId()), cmd.String("node"), command)
	if err == nil {
		err = awaitApp(ctx, cmd, running)
	}
	if errors.Is(err, app.ErrDied) {
		remark("meshctl: %v", err)
		return errCheckFailed
	}
	return err
}

// awaitApp says that the app is ready, and returns once it has ended or has been stopped.
func awaitApp(ctx context.Context, cmd *cli.Command, running *app.App) error {
	err := show(cmd, running.RunningApp, func() { say("ready at %s, on %s", running.GetNode(), running.GetAddr()) })
	if err == nil {
		select {
		case <-ctx.Done():
		case <-running.Done():
		}
	}
	return cmp.Or(running.Stop(), err)
}
