package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func firmwareCommands() []*cli.Command {
	command := func(name, argsUsage, usage string, least, most int, do cli.ActionFunc, flags ...cli.Flag) *cli.Command {
		return &cli.Command{
			Name: name, ArgsUsage: argsUsage, Usage: usage, Flags: append(flags, jsonFlag()),
			Action: func(ctx context.Context, cmd *cli.Command) error {
				if _, err := arguments(cmd, least, most); err != nil {
					return err
				}
				return do(ctx, cmd)
			},
		}
	}
	return []*cli.Command{{
		Name: "firmware", Usage: "keep the library of native builds and boards' images, and clear the nodes' flash",
		Commands: []*cli.Command{
			command("list", "", "list the builds, newest first", 0, 0, withAnyDaemon(listBuilds)),
			command("pull", "[VERSION]", "download published builds: the newest, a version or a tag", 0, 1,
				withAnyDaemon(pullBuilds),
				&cli.StringFlag{Name: "board", Usage: "take MeshCore's own images for this `BOARD`, such as RAK_4631"}),
			command("import", "PATH", "copy in meshtasticd, a MeshCore build or .uf2, or a directory of them", 1, 1,
				importOrWatch,
				&cli.StringFlag{
					Name: "label", Usage: "the `NAME` by which --firmware and fixtures know them",
					DefaultText: "local, or an image's board and version",
				},
				&cli.BoolFlag{Name: "watch", Usage: "import again whenever a build changes"}),
			command("check", "[NAME|PATH]", "probe builds for each known fault", 0, 1, withAnyDaemon(checkBuilds)),
			command("remove", "NAME", "remove builds by label, version or hash", 1, 1, withAnyDaemon(removeBuilds),
				&cli.StringFlag{Name: "role", Usage: "remove only the build of this `ROLE`"}),
			command("wipe", "[NODE]", "clear flash, in the running session or else in kept state", 0, 1,
				withAnyDaemon(wipeFlash), sessionFlag()),
		},
	}}
}

func listBuilds(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	reply, err := wb.Firmware.List(ctx, &pb.FirmwareListRequest{})
	if err != nil {
		return err
	}
	return show(cmd, reply, func() {
		if len(reply.GetBuilds()) == 0 {
			say("The library is empty, so nodes are built-in. `meshctl firmware pull` gets the published MeshCore " +
				"builds, and `meshctl firmware import` takes your own, or meshtasticd.")
			return
		}
		printBuilds(reply.GetBuilds())
	})
}

func printBuilds(builds []*pb.Build) {
	t := newTable("LABEL", "ROLE", "PROTOCOL", "VERSION", "SHA256", "CHECKS")
	for _, b := range builds {
		t.row(b.GetLabel(), roleOf(b), b.GetProtocol(), b.GetVersion(), shortHash(b), verdictOf(b))
	}
	t.Flush()
}

func roleOf(b *pb.Build) string {
	if b.GetRole() == pb.Role_ROLE_UNSPECIFIED {
		return "any"
	}
	return codec.Word(b.GetRole())
}

// nameOf tells a build from the others of its label.
func nameOf(b *pb.Build) string {
	if b.GetRole() == pb.Role_ROLE_UNSPECIFIED {
		return b.GetProtocol()
	}
	return codec.Word(b.GetRole())
}

func shortHash(b *pb.Build) string { return fmt.Sprintf("%.12s", b.GetSha256()) }

func verdictOf(b *pb.Build) string {
	var failed []string
	for _, c := range b.GetChecks() {
		if !c.GetPassed() {
			failed = append(failed, c.GetName())
		}
	}
	if len(failed) == 0 {
		return "passes"
	}
	return "fails " + strings.Join(failed, ", ")
}

func pullBuilds(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	builds, err := pull(ctx, wb, &pb.FirmwarePullRequest{Version: cmd.Args().First(), Board: cmd.String("board")})
	if err != nil {
		return err
	}
	return show(cmd, &pb.FirmwareListResponse{Builds: builds}, func() { printBuilds(builds) })
}

// pullIfMissing is --pull on serve and test. A path and the built-in nodes need no download.
func pullIfMissing(ctx context.Context, wb *meshbench.Workbench, firmware string) error {
	if firmware == "builtin" || filepath.IsAbs(firmware) {
		return nil
	}
	builds, err := pull(ctx, wb, &pb.FirmwarePullRequest{Version: firmware, IfMissing: true})
	for _, b := range builds {
		remark("Pulled %s %s.", codec.Word(b.GetRole()), b.GetLabel())
	}
	return err
}

// pull returns the builds that it got, and warns of those that it could do without.
func pull(ctx context.Context, wb *meshbench.Workbench, req *pb.FirmwarePullRequest) (builds []*pb.Build, _ error) {
	var bar progress
	var failures []string
	for p, err := range meshbench.Each(wb.Firmware.Pull(ctx, req)) {
		switch {
		case err != nil:
			bar.clear()
			return nil, err
		case p.GetBuild() != nil:
			builds = append(builds, p.GetBuild())
		case p.GetFailure() != "":
			failures = append(failures, p.GetFailure())
		default:
			bar.update("Downloading %s: %d of %d kB", p.GetAsset(), p.GetDoneBytes()/1000, p.GetTotalBytes()/1000)
		}
	}
	bar.clear()
	printWarnings(failures)
	return builds, nil
}

func importOrWatch(ctx context.Context, cmd *cli.Command) error {
	path, err := filepath.Abs(cmd.Args().First())
	if err != nil {
		return err
	}
	// It connects for each import, so that a watch outlasts the daemons that come and go meanwhile.
	importNow := withAnyDaemon(func(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
		reply, err := wb.Firmware.Import(ctx, &pb.FirmwareImportRequest{Path: path, Label: cmd.String("label")})
		if err != nil {
			return err
		}
		return show(cmd, reply, func() { printBuilds(reply.GetBuilds()) })
	})
	imported := buildsState(path)
	switch err := importNow(ctx, cmd); {
	case cmd.Bool("watch") && errors.Is(err, apierr.NotFound): // not built yet, or misspelt
		remark("warning: %v", err)
	case err != nil || !cmd.Bool("watch"):
		return err
	}
	remark("Watching %s. Ctrl-C stops.", path)
	for awaitRebuild(ctx, path, &imported) {
		if err := importNow(ctx, cmd); err != nil && ctx.Err() == nil {
			remark("warning: %v", err)
		}
	}
	return nil
}

// awaitRebuild waits until the builds at a path have changed and then stood still, or reports false when
// ctx ends. It polls, since build scripts delete the whole directory, and file events do not cross into containers.
func awaitRebuild(ctx context.Context, path string, known *string) bool {
	poll := time.NewTicker(250 * time.Millisecond)
	defer poll.Stop()
	for last := *known; ; {
		select {
		case <-ctx.Done():
			return false
		case <-poll.C:
		}
		state := buildsState(path)
		if state == last && state != *known && state != "" {
			*known = state
			return true
		}
		last = state
	}
}

// buildsState returns a text that changes when a build at the path does, or "" if there is none.
func buildsState(path string) string {
	files := []string{path}
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, "meshcore-") || name == "meshtasticd" || strings.HasSuffix(name, ".uf2") {
			files = append(files, filepath.Join(path, name))
		}
	}
	var state strings.Builder
	for _, file := range files {
		if info, err := os.Stat(file); err == nil && !info.IsDir() {
			fmt.Fprintln(&state, file, info.Size(), info.ModTime())
		}
	}
	return state.String()
}

func checkBuilds(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	name := meshbench.FirmwareName(cmp.Or(cmd.Args().First(), "native"))
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		name, _ = filepath.Abs(name)
	}
	reply, err := wb.Firmware.Check(ctx, &pb.FirmwareCheckRequest{Name: name})
	if err != nil {
		return err
	}
	return conclude(cmd, reply, reply.GetPassed(), func() {
		for i, b := range reply.GetBuilds() {
			if i > 0 {
				say("")
			}
			printChecks(b)
		}
	})
}

func printChecks(b *pb.Build) {
	say("%s %s (%s, %s) %s", b.GetLabel(), nameOf(b), b.GetVersion(), shortHash(b), verdictOf(b))
	for _, c := range b.GetChecks() {
		switch {
		case !c.GetPassed():
			say("  FAIL  %s: %s", c.GetName(), c.GetDetail())
		case c.GetNote():
			say("  note  %s: %s", c.GetName(), c.GetDetail())
		default:
			say("  ok    %s", c.GetName())
		}
	}
}

func removeBuilds(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) (err error) {
	req := &pb.FirmwareRemoveRequest{Name: cmd.Args().First()}
	if cmd.IsSet("role") {
		if req.Role, err = codec.ParseWord[pb.Role](cmd.String("role")); err != nil {
			return fmt.Errorf("--role: %w", err)
		}
	}
	reply, err := wb.Firmware.Remove(ctx, req)
	if err != nil {
		return err
	}
	return show(cmd, reply, func() {
		for _, b := range reply.GetBuilds() {
			say("Removed %s %s (%s).", b.GetLabel(), nameOf(b), shortHash(b))
		}
	})
}

func wipeFlash(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	reply, err := wb.Firmware.Wipe(ctx, &pb.WipeRequest{Node: cmd.Args().First()})
	if err != nil {
		return err
	}
	return show(cmd, reply, func() {
		if node := cmd.Args().First(); node != "" && reply.GetWiped() == 0 {
			say("No node named %q has flash to clear.", node)
			return
		}
		say("Cleared the flash of %s.", count(reply.GetWiped(), "node"))
	})
}
