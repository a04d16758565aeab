package nativetest

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// console is the UART of a repeater, a room or a sensor. It knows the lines that are typed in one piece.
type console struct {
	*imitation
	// muted is what the model has printed for restoreClock, or nil once that is answered.
	muted []byte
	// given and echo are a line that the model was given in place of another, and that other.
	given, echo string
}

func (c *console) restoreClock(date uint32) {
	c.muted = []byte{}
	c.Node.Write(0, fmt.Appendf(nil, "time %d\r", date))
}

func (c *console) printed(data []byte) {
	if c.muted == nil {
		c.port.Print(bytes.Replace(data, []byte(c.given), []byte(c.echo), 1))
		return
	}
	c.muted = append(c.muted, data...)
	if bytes.Contains(c.muted, []byte("->")) && bytes.HasSuffix(c.muted, []byte("\n")) {
		c.muted = nil
	}
}

func (c *console) typed(now time.Duration, data []byte) {
	for line := range strings.SplitAfterSeq(string(data), "\r") {
		switch {
		case line == "":
		case line == "reboot\r" && c.IgnoresReboot:
			c.port.Print([]byte(line + "\n"))
		case line == "quit\r": // no firmware has it: it stands for a bug that ends the process with status 0
			c.port.Reboot()
		case line == "ver\r" && c.Version != "":
			c.port.Print([]byte(line + "\n  -> " + c.Version + "\r\n"))
		default:
			given := c.understood(line)
			if given != line {
				c.given, c.echo = given, line
			}
			c.Node.Write(now, []byte(given))
		}
	}
}

// understood returns the line that has the model do what the build does.
func (c *console) understood(line string) string {
	var date uint32
	if _, err := fmt.Sscanf(line, "time %d", &date); err == nil {
		c.keepClock(date)
	}
	if c.BrokenMin && strings.HasPrefix(line, "neighbor.remove ") {
		return "neighbor.remove x\r"
	}
	if settings, ok := strings.CutPrefix(line, "set radio "); ok && c.RoundsFrequency {
		freq, rest, _ := strings.Cut(settings, ",")
		if mhz, err := strconv.ParseFloat(freq, 32); err == nil {
			return fmt.Sprintf("set radio %.2f,%s", mhz, rest)
		}
	}
	return line
}
