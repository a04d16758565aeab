package text

import (
	"fmt"
	"strings"
	"time"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Seconds writes a simulated time in a form that a window's start takes.
func Seconds(at time.Duration) string { return fmt.Sprintf("%.3fs", at.Seconds()) }

// Summary says on one printable line what a packet holds.
func Summary(p *pb.Packet) string {
	parts := []string{p.GetType()}
	for _, part := range []struct{ label, value string }{
		{"", p.GetRoute()}, {"from ", p.GetFrom()}, {"to ", p.GetTo()}, {"on ", p.GetChannel()},
		{"in ", p.GetRegion()}, {"via ", strings.Join(p.GetPath(), " > ")},
	} {
		if part.value != "" {
			parts = append(parts, part.label+part.value)
		}
	}
	line := strings.Join(parts, " ")
	if p.GetText() != "" {
		line += `: "` + p.GetText() + `"`
	}
	return Printable(line)
}
