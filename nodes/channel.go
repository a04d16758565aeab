package nodes

import (
	"strings"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// ParseChannel reads the `NAME [KEY]` of the console's `join`. A name with spaces is in double quotes.
// What it returns is for the protocol to check.
func ParseChannel(arguments string) *pb.Channel {
	arguments, quoted := strings.CutPrefix(strings.TrimSpace(arguments), `"`)
	end := " "
	if quoted {
		end = `"`
	}
	name, key, _ := strings.Cut(arguments, end)
	return &pb.Channel{Name: name, Key: strings.TrimSpace(key)}
}

// Joins returns the channel that a console line joins, or nil if it does something else.
func Joins(line string) *pb.Channel {
	if word, arguments, _ := strings.Cut(strings.TrimSpace(line), " "); word == "join" && arguments != "" {
		return ParseChannel(arguments)
	}
	return nil
}
