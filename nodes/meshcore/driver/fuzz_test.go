package driver_test

import (
	"bufio"
	"bytes"
	"testing"
	"time"

	"github.com/meshbenchd/meshbench/nodes/meshcore/driver"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func FuzzTheConsoleAnswersWhateverCameBefore(f *testing.F) {
	f.Add([]byte("\x13reboot"), `msg "Hill`)
	f.Add([]byte("\x1e"), "cmd Hill  ")
	f.Add([]byte("\x03\x00\x00"), "chan 0")
	f.Add([]byte("get\nname\r\nregion load\r<\x01"), "login ")
	f.Fuzz(func(t *testing.T, data []byte, line string) {
		b := newBench(t, false, everyRole()[:3]...)
		for _, s := range b.stations {
			s.Serve()
			s.write(data)
			s.FromApp(data)
			b.run(time.Second)
			s.Driver.Printed(data) // as a broken node might
			s.Driver.Printed(wire.AppendFrame(nil, data, false))
			_, _ = s.try(line) // which must end, one way or the other
			s.cycle()
			if reply := s.ask("get name"); reply[0] != '>' {
				t.Errorf("%s answered %q", s.spec.GetName(), reply)
			}
		}
	})
}

func FuzzTheTokensOfAStreamJoinToIt(f *testing.F) {
	f.Add([]byte("boot> ok\r\n>\x01\x00\x00<\x05\x00ab"), true)
	f.Fuzz(func(t *testing.T, stream []byte, toNode bool) {
		for _, role := range []pb.Role{pb.Role_ROLE_COMPANION, pb.Role_ROLE_REPEATER} {
			framing := driver.Protocol.Framing(role)
			scanner, joined := bufio.NewScanner(bytes.NewReader(stream)), []byte{}
			scanner.Buffer(nil, 1<<20)
			scanner.Split(framing.Split(toNode))
			for scanner.Scan() {
				token := scanner.Bytes()
				if payload, ok := framing.Unwrap(token, toNode); ok != (framing.Name(token, toNode) != "") || ok && !bytes.Equal(framing.Wrap(payload, toNode), token) {
					t.Errorf("%q unwraps to %q", token, payload)
				}
				joined = append(joined, token...)
			}
			if !bytes.Equal(joined, stream) {
				t.Errorf("%q came out as %q", stream, joined)
			}
		}
	})
}
