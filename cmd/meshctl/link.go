package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func linkCommand() *cli.Command {
	return &cli.Command{
		Name:      "link",
		ArgsUsage: "FROM TO",
		Usage:     "explain the link budget between two nodes, and draw the ground between them",
		Flags: []cli.Flag{
			&cli.StringFlag{
				Name:      "fixture",
				TakesFile: true,
				Usage:     "ask of a fixture `FILE` or a shipped one, and not of the running session",
			},
			terrainFlag(),
			sessionFlag(),
			jsonFlag(),
		},
		Action: func(ctx context.Context, cmd *cli.Command) error {
			if _, err := arguments(cmd, 2, 2); err != nil {
				return err
			}
			if cmd.IsSet("fixture") || cmd.IsSet("terrain") || !cmd.IsSet("session") && !daemonRunning(ctx) {
				return explainFixtureLink(ctx, cmd)
			}
			return withDaemon(explainLink)(ctx, cmd)
		},
	}
}

func explainFixtureLink(ctx context.Context, cmd *cli.Command) error {
	source, err := sourceOf(cmd.String("fixture"))
	if err != nil {
		return err
	}
	req := &pb.FixturesBudgetRequest{Source: source, From: cmd.Args().Get(0), To: cmd.Args().Get(1)}
	reply, err := fixtureService(cmd).Budget(ctx, req)
	if err != nil {
		return err
	}
	if len(reply.GetWarnings()) > 0 { // an end has commands, and only its node knows what they do
		return withPrivateDaemon(explainLinkOfStartedFixture)(ctx, cmd)
	}
	return showLink(cmd, reply.GetBudget())
}

func explainLinkOfStartedFixture(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	spec, err := specOf(ctx, cmd, wb)
	if err != nil {
		return err
	}
	spec.Firmware = "builtin" // the air is the same for all
	session, err := wb.Open(ctx, meshbench.Spec(spec))
	if err != nil {
		return err
	}
	defer session.Close()
	return explainLink(ctx, cmd, session)
}

func explainLink(ctx context.Context, cmd *cli.Command, wb *meshbench.Workbench) error {
	reply, err := wb.Bench.Budget(ctx, &pb.BudgetRequest{From: cmd.Args().Get(0), To: cmd.Args().Get(1)})
	if err != nil {
		return err
	}
	return showLink(cmd, reply)
}

func showLink(cmd *cli.Command, reply *pb.BudgetResponse) error {
	return show(cmd, reply, func() {
		printBudget(reply.GetForward())
		say("")
		printBudget(reply.GetReverse())
		if profile := reply.GetProfile(); len(profile) > 2 {
			say("\n%s", drawProfile(profile))
			say("%s on the left, %s on the right", reply.GetForward().GetFrom(), reply.GetForward().GetTo())
			say("* line of sight   . first Fresnel zone   # ground, with the earth's bulge   X ground on the line")
			say("%s", describeClearance(profile))
		}
	})
}

func printBudget(b *pb.LinkBudget) {
	say("%s -> %s: %s", b.GetFrom(), b.GetTo(), describeHearing(b))
	if len(b.GetTerms()) == 0 {
		return
	}
	line := func(name string, value float64, unit string) { say("  %-26s %7.1f %s", name, value, unit) }
	if b.GetDistanceKm() > 0 {
		line("distance", b.GetDistanceKm(), "km")
	}
	line(b.GetTerms()[0].GetName(), b.GetTerms()[0].GetDb(), "dBm")
	for _, term := range b.GetTerms()[1:] {
		line(term.GetName(), term.GetDb(), "dB")
	}
	line("= RSSI", b.GetRssiDbm(), "dBm")
	line("noise", b.GetNoiseDbm(), "dBm")
	line("= SNR", b.GetSnrDb(), "dB")
	if b.GetFadingDb() > 0 {
		line("fading", b.GetFadingDb(), "dB")
	}
	line("delivery", 100*b.GetDelivery(), "% of 50-byte packets, on a quiet channel")
}

func describeHearing(b *pb.LinkBudget) string {
	delivery := fmt.Sprintf("%.0f%% of packets arrive", 100*b.GetDelivery())
	switch {
	case b.GetHeard() && b.GetDelivery() >= 0.99 && b.GetMarginDb() >= 0:
		return fmt.Sprintf("heard, with %.1f dB to spare", b.GetMarginDb())
	case b.GetHeard() && b.GetMarginDb() >= 0:
		return fmt.Sprintf("heard, with %.1f dB to spare before fading: %s", b.GetMarginDb(), delivery)
	case b.GetHeard():
		return fmt.Sprintf("heard, though %.1f dB below the floor: %s", -b.GetMarginDb(), delivery)
	case b.GetDelivery() >= 0.01:
		return fmt.Sprintf("seldom heard: %s, and %s", b.GetReason(), delivery)
	}
	return "not heard: " + b.GetReason()
}

func describeClearance(profile []*pb.ProfilePoint) string {
	share := func(p *pb.ProfilePoint) float64 { return (p.GetRayM() - p.GetGroundM()) / p.GetFresnelM() }
	worst := slices.MinFunc(
		profile[1:len(profile)-1],
		func(a, b *pb.ProfilePoint) int { return cmp.Compare(share(a), share(b)) },
	)
	switch free := share(worst); {
	case free < 0:
		return fmt.Sprintf(
			"The ground blocks the line of sight: at %.1f km it stands %.1f m above it.",
			worst.GetDistanceKm(),
			worst.GetGroundM()-worst.GetRayM(),
		)
	case free < 1:
		return fmt.Sprintf(
			"The line of sight is clear, and at %.1f km so is %.0f%% of the Fresnel zone's radius; 60%% costs nothing.",
			worst.GetDistanceKm(),
			100*free,
		)
	}
	return "The whole Fresnel zone is clear."
}

// drawProfile gives each column the highest ground within it, so that no peak is lost.
func drawProfile(profile []*pb.ProfilePoint) string {
	const width, height = 70, 14
	low, high := math.Inf(1), math.Inf(-1)
	for _, p := range profile {
		low, high = min(low, p.GetGroundM()), max(high, p.GetGroundM(), p.GetRayM()+p.GetFresnelM())
	}
	step := max(high-low, 1) / (height - 1)
	level := func(metres float64) int { return int(math.Round((metres - low) / step)) }
	var out strings.Builder
	for row := height - 1; row >= 0; row-- {
		cells := make([]byte, width)
		for x := range cells {
			first := x * len(profile) / width
			p := slices.MaxFunc(profile[first:max(first+1, (x+1)*len(profile)/width)], func(a, b *pb.ProfilePoint) int {
				return cmp.Compare(a.GetGroundM(), b.GetGroundM())
			})
			cells[x] = profileCell(p, row, level)
		}
		fmt.Fprintf(&out, "%5.0f m |%s\n", low+float64(row)*step, bytes.TrimRight(cells, " "))
	}
	fmt.Fprintf(&out, "%9s0%*.1f km", "", width-4, profile[len(profile)-1].GetDistanceKm())
	return out.String()
}

func profileCell(p *pb.ProfilePoint, row int, level func(float64) int) byte {
	switch onLine := row == level(p.GetRayM()); {
	case onLine && p.GetGroundM() > p.GetRayM():
		return 'X'
	case onLine:
		return '*'
	case row <= level(p.GetGroundM()):
		return '#'
	case row >= level(p.GetRayM()-p.GetFresnelM()) && row <= level(p.GetRayM()+p.GetFresnelM()):
		return '.'
	}
	return ' '
}
