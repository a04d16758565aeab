package record

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// Printable escapes what would let a name or a message start a new line, steer a terminal or reorder the text around it.
func Printable(s string) string {
	steers := func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) }
	if s = validText(s); !strings.ContainsFunc(s, steers) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if steers(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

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
