package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/workflows"
	"github.com/meshbenchd/meshbench/internal/text"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func showRecordingCommand() *cli.Command {
	return &cli.Command{
		Name: "show", Usage: "describe a recording, with its verdicts and any damage", ArgsUsage: "[RECORDING]",
		Description: "RECORDING is an id, or a recording's directory. " +
			"It is the live session by default, or else the newest recording.",
		Action: withAnyDaemon(showRecording),
	}
}

func showRecording(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	if _, err := arguments(cmd, 0, 1); err != nil {
		return err
	}
	res, err := wb.Recorder.Describe(ctx, &pb.RecorderDescribeRequest{Session: meshbench.Locate(cmd.Args().First())})
	if err != nil {
		return err
	}
	r := res.GetRecording()
	printDamage(r.GetDamage())
	return show(cmd, res, func() {
		firmware := cmp.Or(r.GetFinal().GetFirmware(), r.GetFirmware())
		say("%s, seed %d, firmware %s", r.GetFixture(), r.GetSeed(), firmware)
		say("recording %s: %s", r.GetId(), recordingState(r))
		say("started %s by meshbench %s", r.GetStarted().AsTime().Local().Format(time.DateTime), r.GetVersion())
		if isCutShort(r) && len(res.GetVerdicts()) == 0 {
			say("\nIts verdicts are unknown: any that the session had reached were lost with its end.")
			return
		}
		if len(res.GetVerdicts()) == 0 {
			say("\nIt keeps no verdicts.")
			return
		}
		say("")
		printVerdicts(res.GetVerdicts())
		say("%s", countVerdicts(r))
	})
}

// printVerdicts prints each time at which verdicts were given, and those verdicts.
func printVerdicts(all []*pb.RecordedVerdict) {
	for len(all) > 0 {
		at, check := all[0].GetAt().AsDuration(), &pb.TestResult{}
		for len(all) > 0 && all[0].GetAt().AsDuration() == at {
			check.Assertions, all = append(check.Assertions, all[0].GetResult()), all[1:]
		}
		say("Recorded at %s:", text.Seconds(at))
		workflows.Suite(check).Print(os.Stdout)
	}
}

// isCutShort reports whether a recording lacks its end, with which its verdicts are written.
func isCutShort(r *pb.Recording) bool { return !r.GetLive() && r.GetFinal() == nil }

func countVerdicts(r *pb.Recording) string {
	if r.GetVerdicts() == 0 && isCutShort(r) {
		return "unknown"
	}
	if r.GetVerdicts() == 0 {
		return "none"
	}
	return fmt.Sprintf("%d of %d passed", r.GetVerdictsPassed(), r.GetVerdicts())
}

func printDamage(damage []string) {
	for _, flaw := range damage {
		remark("warning: the recording is damaged: %s", flaw)
	}
}
