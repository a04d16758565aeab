package decode

import (
	"fmt"
	"testing"

	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// The bytes are those that PyPI meshcore 2.3.17 writes and reads.
func TestWhatMeshCore118AddsHasNames(t *testing.T) {
	bob := identity("Bob").Public
	for _, c := range []struct {
		toNode      bool
		frame, want string
	}{
		{true, "\x42get name", "{run_cli_command get name []}"},
		{false, "\x1d> Alice", "{cli_reply > Alice []}"},
		{
			true, "\x02\x03\x00\x00\x00\x00\x00" + string(bob[:6]) + "ver",
			"{send_txt_msg ver [{text_type cli_command} {attempt 0} {timestamp 1970-01-01T00:00:00Z} {to Bob}]}",
		},
	} {
		stream := wire.AppendFrame(nil, []byte(c.frame), c.toNode)
		if got := fmt.Sprint(decoder().Frame("Alice", stream, c.toNode)); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}
