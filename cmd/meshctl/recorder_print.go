package main

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/meshbenchd/meshbench/internal/text"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// recorded is any kind of record.
type recorded interface {
	GetAt() *durationpb.Duration
	GetNode() string
}

// windowed is any reply about a span of a recording.
type windowed interface {
	proto.Message
	GetWindow() *pb.Window
}

// recordPage is the reply to any query.
type recordPage interface {
	windowed
	GetTotalMatched() uint64
}

// showWindow is show, followed by what is wrong with the recording.
func showWindow(cmd *cli.Command, reply windowed, forPeople func()) error {
	defer printDamage(reply.GetWindow().GetDamage())
	return show(cmd, reply, forPeople)
}

// showPage prints the records on standard output, and what was searched on standard error.
func showPage[R recorded](
	cmd *cli.Command,
	page recordPage,
	noun string,
	records []R,
	describe func(R) []string,
) error {
	return showWindow(cmd, page, func() {
		width := 0
		for _, r := range records {
			width = max(width, utf8.RuneCountInString(text.Printable(r.GetNode())))
		}
		for _, r := range records {
			printLines(r, &width, describe(r))
		}
		summary := count(page.GetTotalMatched(), noun) + " " + describeWindow(page.GetWindow())
		if uint64(len(records)) < page.GetTotalMatched() {
			summary = fmt.Sprintf("%d of %s", len(records), summary)
		}
		if next := page.GetWindow().GetNext(); next != 0 && cmd.IsSet("after") {
			summary += fmt.Sprintf("; --after %d gives more", next)
		} else if next != 0 {
			summary += fmt.Sprintf("; --before %d gives more", next)
		}
		remark("%s", summary)
	})
}

func describeWindow(w *pb.Window) string {
	about := fmt.Sprintf(
		"from %s to %s of %s",
		text.Seconds(w.GetStart().AsDuration()),
		text.Seconds(w.GetEnd().AsDuration()),
		w.GetSession(),
	)
	if w.GetTrimmed() {
		about += ", whose records up to " + text.Seconds(w.GetTrimmedUntil().AsDuration()) + " were trimmed"
	}
	return about
}

// printLines prints a record's time and node beside its first line. The column for nodes widens as need be.
func printLines(r recorded, width *int, lines []string) {
	at, node := text.Seconds(r.GetAt().AsDuration()), text.Printable(r.GetNode())
	*width = max(*width, utf8.RuneCountInString(node))
	for _, line := range lines {
		fmt.Printf("%10s  %-*s  %s\n", at, *width, node, text.Printable(line))
		at, node = "", ""
	}
}

func printRecord(r *pb.Record, width *int) {
	switch {
	case r.GetPacket() != nil:
		printLines(r.GetPacket(), width, describePacket(r.GetPacket()))
	case r.GetFrame() != nil:
		printLines(r.GetFrame(), width, describeFrame(r.GetFrame()))
	case r.GetLog() != nil:
		printLines(r.GetLog(), width, []string{"console: " + r.GetLog().GetText()})
	case r.GetEvent() != nil:
		printLines(r.GetEvent(), width, describeEvent(r.GetEvent()))
	case r.GetMessage() != nil:
		m := r.GetMessage()
		line := fmt.Sprintf(`message %d from %s %s: "%s"`, m.GetId(), m.GetFrom(), m.GetType(), m.GetText())
		if m.GetReason() != "" {
			line += " (" + m.GetReason() + ")"
		}
		printLines(m, width, []string{line})
	}
}

func describePacket(p *pb.Packet) []string {
	lines := []string{
		fmt.Sprintf("%s  (#%d, %d of %d received)", text.Summary(p), p.GetId(), p.GetReceived(), p.GetReceived()+p.GetLost()),
	}
	for _, got := range p.GetReceptions() {
		outcome := codec.Word(got.GetOutcome())
		if got.GetCollidedWith() != 0 {
			outcome += fmt.Sprintf(" with #%d", got.GetCollidedWith())
		}
		if got.GetCause() != "" {
			outcome += " (" + got.GetCause() + ")"
		}
		lines = append(
			lines,
			fmt.Sprintf("  %s: %s, %.1f dBm, SNR %.1f dB", got.GetNode(), outcome, got.GetRssiDbm(), got.GetSnrDb()),
		)
	}
	return lines
}

func describeFrame(f *pb.Frame) []string {
	peer, arrow := "app", " < "
	if f.GetBench() {
		peer = "bench"
	}
	if f.GetDirection() == pb.Direction_DIRECTION_TO_NODE {
		arrow = " > "
	}
	words := []string{peer + arrow + f.GetType()}
	if fate := describeFate(f); fate != "" {
		words = append(words, "["+fate+"]")
	}
	for _, field := range f.GetFields() {
		words = append(words, field.GetName()+"="+field.GetValue())
	}
	if f.GetText() != "" {
		words = append(words, `"`+f.GetText()+`"`)
	}
	return []string{strings.Join(words, " ")}
}

// describeFate is empty for a frame that arrived at once and as it was.
func describeFate(f *pb.Frame) string {
	var words string
	switch f.GetFate() {
	case pb.FrameFate_FRAME_FATE_UNSPECIFIED:
		words = "fate not recorded"
	case pb.FrameFate_FRAME_FATE_DELIVERED:
		if f.HeldFor != nil {
			words = "delivered"
		}
	case pb.FrameFate_FRAME_FATE_CHANGED:
		words = fmt.Sprintf("changed by %s to %s", f.GetFault(), f.GetArrivedHex())
	case pb.FrameFate_FRAME_FATE_DROPPED, pb.FrameFate_FRAME_FATE_HELD:
		words = codec.Word(f.GetFate()) + " by " + f.GetFault()
	case pb.FrameFate_FRAME_FATE_NO_APP:
		words = "lost: no app was attached"
	case pb.FrameFate_FRAME_FATE_NODE_OFF:
		words = "lost: the node was off"
	case pb.FrameFate_FRAME_FATE_DISCONNECTED:
		words = "lost: the connection ended"
	}
	if f.HeldFor != nil {
		words += ", after being held for " + text.Seconds(f.GetHeldFor().AsDuration())
	}
	return words
}

func describeLog(l *pb.LogLine) []string { return []string{l.GetText()} }

func describeEvent(e *pb.Event) []string {
	return []string{strings.TrimSpace(e.GetType() + " " + e.GetText())}
}

func printSeries(all []*pb.Series) {
	if len(all) == 0 {
		return
	}
	t := newTable("NODE", "FIELD", "SAMPLES", "MIN", "MAX", "PER MINUTE", "OVER TIME")
	defer t.Flush()
	for _, s := range all {
		t.row(
			s.GetNode(),
			s.GetField(),
			s.GetSamples(),
			fmt.Sprintf("%.6g", s.GetMin()),
			fmt.Sprintf("%.6g", s.GetMax()),
			fmt.Sprintf("%+.3g", s.GetSlopePerMin()),
			sparkline(s),
		)
	}
}

func sparkline(s *pb.Series) string {
	bars, span := []rune("▁▂▃▄▅▆▇█"), s.GetMax()-s.GetMin()
	var line []rune
	for _, p := range s.GetPoints() {
		height := len(bars) / 2
		if span > 0 {
			height = min(max(int((p.GetValue()-s.GetMin())/span*float64(len(bars))), 0), len(bars)-1)
		}
		line = append(line, bars[height])
	}
	return string(line)
}
