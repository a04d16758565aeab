package main

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
	"github.com/meshbenchd/meshbench/server"
)

// action is the body of a command that talks to a daemon. The Workbench is bound to --session.
type action func(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error

func sessionFlag() cli.Flag {
	return &cli.StringFlag{
		Name:    "session",
		Usage:   "the session's `ID`, where the daemon has several",
		Sources: cli.EnvVars("MESHBENCH_SESSION"),
	}
}

// withDaemon runs an action against the daemon that is running.
func withDaemon(do action) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error { return dialled(ctx, cmd, "", do) }
}

// withAnyDaemon is withDaemon for what needs no session. If no daemon is running, it runs a private one.
func withAnyDaemon(do action) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error {
		if daemonRunning(ctx) {
			return dialled(ctx, cmd, "", do)
		}
		return embedded(ctx, cmd, server.Config{Private: true}, do)
	}
}

// withPrivateDaemon runs an action against a daemon of its own, unless MESHBENCH_ADDR names one.
func withPrivateDaemon(do action) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error {
		return namedOrEmbedded(ctx, cmd, server.Config{Private: true}, do)
	}
}

// withCommandDaemon is withPrivateDaemon where the arguments are a command of the user's. For that command the daemon
// serves REST, with a token that ends with this run.
func withCommandDaemon(do action) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error {
		config := server.Config{Private: true}
		if cmd.Args().Present() {
			config.HTTP, config.Token = "127.0.0.1:0", rand.Text()
		}
		return namedOrEmbedded(ctx, cmd, config, do)
	}
}

func namedOrEmbedded(ctx context.Context, cmd *cli.Command, config server.Config, do action) error {
	if os.Getenv("MESHBENCH_ADDR") != "" {
		return dialled(ctx, cmd, "", do)
	}
	return embedded(ctx, cmd, config, do)
}

// withUsualDaemon joins the running daemon, or else runs it in this process for other commands to find.
func withUsualDaemon(config *server.Config, do action) cli.ActionFunc {
	return func(ctx context.Context, cmd *cli.Command) error {
		if !daemonRunning(ctx) {
			if err := embedded(ctx, cmd, *config, do); !errors.Is(err, server.ErrRunning) {
				return err
			}
		}
		return dialled(ctx, cmd, "", do)
	}
}

// daemonRunning is also true if MESHBENCH_ADDR names one: what is named is used, or the command fails.
func daemonRunning(ctx context.Context) bool {
	wb, err := meshbench.Dial("")
	if err != nil || os.Getenv("MESHBENCH_ADDR") != "" {
		return true
	}
	defer wb.Close()
	_, err = wb.Bench.Faults(ctx, &pb.FaultsRequest{Session: "-"}) // any quick call will do
	return !errors.Is(err, meshbench.ErrUnavailable)
}

func dialled(ctx context.Context, cmd *cli.Command, addr string, do action) error {
	wb, err := meshbench.Dial(addr)
	if err != nil {
		return err
	}
	defer wb.Close()
	return do(ctx, cmd, wb.In(cmd.String("session")))
}

func embedded(ctx context.Context, cmd *cli.Command, config server.Config, do action) error {
	config.Log = slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	s, err := server.Start(config)
	if err != nil {
		return err
	}
	return errors.Join(dialled(ctx, cmd, s.Addr(), do), s.Close())
}
