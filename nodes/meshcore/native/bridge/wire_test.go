package bridge_test

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/engine/rf"
	"github.com/meshbenchd/meshbench/nodes/meshcore/native/bridge"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

func TestUARTBytesOfAnyLengthComeThroughWhole(t *testing.T) {
	for _, size := range []int{0, 1, bridge.MaxPayload, bridge.MaxPayload + 1, 3 * bridge.MaxPayload} {
		want := bytes.Repeat([]byte("abcdefg"), size)[:size]
		var got []byte
		stream := bridge.Append(nil, bridge.UARTIn, want)
		for _, payload, rest, ok := bridge.Cut(stream); ok; _, payload, rest, ok = bridge.Cut(rest) {
			got, stream = append(got, payload...), rest
		}
		if !bytes.Equal(got, want) || len(stream) > 0 {
			t.Errorf("%d bytes became %d, with %d left over", size, len(got), len(stream))
		}
	}
}

func TestStatsAreReadByTheirLength(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := bridge.Chip{
			Radio: wire.Radio(rf.Hz(rapid.Uint32().Draw(t, "freq")), rf.KHz(62.5), rapid.IntRange(5, 12).Draw(t, "sf"), 7),
			PA:    rapid.Int8().Draw(t, "pa"), Sending: rapid.Bool().Draw(t, "sending"), HeaderSeen: true,
			Features: bridge.TakesDamaged | bridge.TakesNoLock,
		}
		_, stats, _, _ := bridge.Cut(bridge.AppendChip(nil, want))
		size := rapid.IntRange(0, 60).Draw(t, "size")
		got, err := bridge.ParseChip(append(stats, make([]byte, 12)...)[:size])
		want.HeaderSeen = size > 35
		if size <= 47 {
			want.Features = 0
		}
		if errors.Is(err, bridge.ErrTooOld) != (size < 32) || err == nil && got != want {
			t.Fatalf("got %+v and %v, want %+v", got, err, want)
		}
	})
}

func FuzzServe(f *testing.F) {
	f.Add(bridge.AppendTime(bridge.Append(bridge.Append(nil, bridge.Busy, []byte{1}), bridge.Frame, []byte{1, 2}), bridge.Tick, 0))
	f.Add(bridge.AppendTime(bridge.Append(nil, bridge.Damaged, []byte{1, 2, 3, 4}), bridge.Tick, 0))
	f.Add([]byte{2, 0, 1, 0, 99, 0, 0})
	f.Fuzz(func(t *testing.T, input []byte) {
		var out bytes.Buffer
		_ = bridge.Serve(struct {
			io.Reader
			io.Writer
		}{bytes.NewReader(input), &out}, engine.Listener{}, bridge.Board{Features: bridge.Features(len(input))})
		rest := out.Bytes()
		for ok := true; ok; {
			_, _, rest, ok = bridge.Cut(rest)
		}
		if len(rest) > 0 {
			t.Errorf("the answer ends inside a message: %x", out.Bytes())
		}
	})
}
