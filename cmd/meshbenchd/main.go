// Command meshbenchd is the meshbench daemon.
package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/meshbenchd/meshbench/cmd/internal/daemon"
	"github.com/meshbenchd/meshbench/internal/version"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/server"
)

func main() {
	var config server.Config
	os.Exit(daemon.Main(&cli.Command{
		Name:    "meshbenchd",
		Usage:   "run simulated LoRa meshes for meshctl, REST and the clients",
		Version: version.String(),
		Flags: append(daemon.Flags(&config, "listen", ""), &cli.BoolFlag{
			Name: "private", Destination: &config.Private,
			Usage: "for a test suite: listen on a socket of its own, print its address and any HTTP URL, " +
				"and stop when standard input closes",
		}),
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if cmd.Args().Present() {
				return apierr.Invalid.Errorf("it takes flags only; %q may be meant for meshctl", cmd.Args().First())
			}
			return run(ctx, config)
		},
	}))
}

func run(ctx context.Context, config server.Config) error {
	config.Log = slog.New(slog.NewTextHandler(os.Stderr, nil))
	s, err := server.Start(config)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if config.Private {
		fmt.Println(strings.TrimSpace(s.Addr() + "\n" + s.HTTP())) // in one write, since the reader may then hang up
		go func() {
			defer stop()
			_, _ = io.Copy(io.Discard, os.Stdin) // however it ends, the owner has gone
		}()
	} else {
		config.Log.Info("listening", "version", version.String(), "grpc", s.Addr(), "http", s.HTTP())
	}
	<-ctx.Done()
	return s.Close()
}
