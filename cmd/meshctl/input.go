package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"
	"google.golang.org/protobuf/types/known/durationpb"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/fixtures"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// arguments returns a command's arguments, if there are from least to most of them.
func arguments(cmd *cli.Command, least, most int) ([]string, error) {
	args := cmd.Args().Slice()
	if len(args) < least || len(args) > most {
		return nil, apierr.Invalid.Errorf("usage: %s", strings.TrimSpace(cmd.FullName()+" [flags] "+cmd.ArgsUsage))
	}
	for _, arg := range args {
		// The parser takes everything after a word such as -5 as arguments, flags too.
		name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
		isFlag := func(f cli.Flag) bool { return slices.Contains(f.Names(), name) }
		if strings.HasPrefix(arg, "-") && !slices.Contains(os.Args, "--") && slices.ContainsFunc(cmd.Flags, isFlag) {
			return nil, apierr.Invalid.Errorf(
				"%s comes after text that starts with a dash; put the flags first, then --, then the arguments",
				arg,
			)
		}
	}
	return args, nil
}

// many is a `most` for arguments.
const many = 1 << 20

// durationOf returns a string flag as a duration, or 0 if it is not set.
func durationOf(cmd *cli.Command, flag string) (time.Duration, error) {
	if cmd.String(flag) == "" {
		return 0, nil
	}
	d, err := codec.ParseDuration(cmd.String(flag))
	if err != nil || d <= 0 {
		return 0, apierr.Invalid.Errorf("--%s %q is not a duration above zero, such as 90s or 5m", flag, cmd.String(flag))
	}
	return d, nil
}

// specFlags are the flags that say which mesh to run, for specOf.
func specFlags() []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{
			Name:      "fixture",
			Value:     fixtures.Default,
			TakesFile: true,
			Usage:     "a fixture `FILE`, or the name of a shipped one",
		},
		&cli.Uint64Flag{
			Name:        "seed",
			HideDefault: true,
			Config:      cli.IntegerConfig{Base: 10},
			Usage:       "use seed `N` in place of the fixture's",
		},
		&cli.StringFlag{
			Name: "firmware",
			Usage: "run `NAME` on every node: native, builtin, a version, label or board, " +
				"or the path of a build, a .uf2 or a directory of them",
		},
		&cli.BoolFlag{Name: "pull", Usage: "download the published builds first, if the library lacks them"},
		&cli.FloatFlag{Name: "speed", HideDefault: true, Usage: "run `X` simulated seconds in a second"},
		&cli.StringFlag{Name: "epoch", Usage: "the `DATE` at time zero: an RFC 3339 time, or now"},
		terrainFlag(),
		&cli.StringFlag{
			Name:  "lockstep",
			Usage: "tick every native node at a fixed `STEP` such as 10ms: slow, and the reference",
		},
	}
}

// specOf reads specFlags, and pulls firmware if asked to.
func specOf(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) (spec *pb.SessionSpec, err error) {
	spec = &pb.SessionSpec{Firmware: meshbench.FirmwareName(cmd.String("firmware")), Epoch: cmd.String("epoch")}
	if spec.Definition, err = fixtures.Load(cmd.String("fixture")); err != nil {
		return nil, err
	}
	if cmd.IsSet("seed") {
		spec.Seed = new(cmd.Uint64("seed"))
	}
	if spec.Pacing, err = pacingOf(cmd); err != nil {
		return nil, err
	}
	if dir := cmd.String("terrain"); dir != "" {
		if spec.Terrain, err = filepath.Abs(dir); err != nil {
			return nil, err
		}
	}
	step, err := durationOf(cmd, "lockstep")
	if err != nil {
		return nil, err
	}
	if step > 0 {
		spec.Lockstep = durationpb.New(step)
	}
	if cmd.Bool("pull") {
		if err := pullIfMissing(ctx, wb, cmp.Or(spec.GetFirmware(), spec.GetDefinition().GetFirmware())); err != nil {
			return nil, fmt.Errorf("--pull: %w", err)
		}
	}
	return spec, nil
}

func pacingOf(cmd *cli.Command) (*pb.Pacing, error) {
	switch speed := cmd.Float("speed"); {
	case !cmd.IsSet("speed"):
		return nil, nil
	case speed > 0:
		return &pb.Pacing{Clock: pb.Clock_CLOCK_PACED, Speed: speed}, nil
	default:
		return nil, apierr.Invalid.Errorf("--speed %g is not above 0", speed)
	}
}
