package server

import (
	"bytes"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// console is the UART. It runs at most one line in each pass of the firmware's loop.
type console struct {
	input, line, output []byte
	again               core.Timer
	// loading is the table that `region load` is reading, line by line.
	loading *regionLoad
}

func (c *console) print(text string) { c.output = append(c.output, text...) }

// Write implements core.Role.
func (s *server) Write(data []byte) { s.console.input = append(s.console.input, data...) }

func (s *server) flushConsole() {
	if c := &s.console; len(c.output) > 0 {
		s.Print(c.output)
		c.output = c.output[:0]
	}
}

// readConsole echoes what has come, and runs the line if it has ended or has filled the buffer.
func (s *server) readConsole() {
	c := &s.console
	if len(c.input) == 0 {
		return
	}
	s.takeInput()
	if line, ended := bytes.CutSuffix(c.line, []byte{'\r'}); ended || len(line) == s.longestLine {
		c.line = c.line[:0]
		if s.repeater != nil {
			c.print("\n")
		}
		if reply := s.execute(mc.CString(line), 0); reply != "" && !s.Frozen() {
			c.print("  -> " + reply + "\r\n")
		}
	} else if end := bytes.IndexByte(c.line, 0); end >= 0 {
		c.line = c.line[:end]
	}
	s.flushConsole()
	if len(c.input) > 0 {
		s.Start(&c.again, 0)
	}
}

// takeInput stops at the end of a line only on a repeater. The others take lines that come together for one.
func (s *server) takeInput() {
	c, taken := &s.console, 0
	for _, b := range c.input {
		if len(c.line) == s.longestLine {
			break
		}
		taken++
		if b != '\n' {
			c.line = append(c.line, b)
		}
		if b != '\n' || s.repeater == nil {
			c.output = append(c.output, b)
		}
		if b == '\r' && s.repeater != nil {
			break
		}
	}
	if taken == len(c.input) {
		c.input = c.input[:0]
	} else {
		c.input = c.input[taken:]
	}
}

// execute runs a line, and returns the reply. stamp is the time at which an admin sent it, or zero from the UART.
// A line may start with two characters and a bar, which the reply repeats so that an app can match them.
func (s *server) execute(line string, stamp uint32) string {
	if s.console.loading != nil {
		return s.loadRegionLine(line)
	}
	line = strings.TrimLeft(line, " ")
	var tag string
	if len(line) > 4 && line[2] == '|' {
		tag, line = line[:3], line[3:]
	}
	if reply, known := s.dispatch(commands, line, stamp); known {
		return tag + reply
	}
	return tag + "Unknown command"
}
