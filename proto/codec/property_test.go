package codec_test

import (
	"encoding/json"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestEveryDurationIsReadBackExactly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]time.Duration{1, time.Millisecond, time.Second, time.Minute, time.Hour}).Draw(t, "unit")
		d := unit * time.Duration(rapid.IntRange(-2e6, 2e6).Draw(t, "count"))
		if got, err := codec.ParseDuration(codec.FormatDuration(d)); got != d || err != nil {
			t.Fatalf("%v is written as %s, and read as %v, %v", d, codec.FormatDuration(d), got, err)
		}
	})
}

func TestNoKindOfFaultHidesAFieldOfFault(t *testing.T) {
	fault := (*pb.Fault)(nil).ProtoReflect().Descriptor()
	kinds := fault.Oneofs().ByName("kind").Fields()
	for i := range kinds.Len() {
		own := kinds.Get(i).Message().Fields()
		for j := range own.Len() {
			name := own.Get(j).Name()
			if shared := fault.Fields().ByName(name); name == "kind" || shared != nil && shared.ContainingOneof() == nil {
				t.Errorf("%s cannot be written", own.Get(j).FullName())
			}
		}
	}
}

func TestASchemaHasTheCommentsAndRefersOnlyToWhatItDefines(t *testing.T) {
	var messages []protoreflect.MessageDescriptor
	for _, m := range codec.Methods() {
		messages = append(messages, m.Input(), m.Output())
	}
	defined := codec.Schemas("#/", messages...)
	var visit func(any)
	visit = func(v any) {
		members, _ := v.(map[string]any)
		for key, member := range members {
			if ref, ok := member.(string); ok && key == "$ref" && defined[ref[2:]] == nil {
				t.Errorf("%s is not defined", ref)
			}
			visit(member)
		}
	}
	visit(defined)
	if got := defined["Link"].(map[string]any)["description"]; got != "Two nodes that hear each other." {
		t.Errorf("got %q", got)
	}
}

func FuzzWhatIsReadIsWrittenAndReadAgain(f *testing.F) {
	f.Add(`{"definition":{"nodes":[{"name":"A","role":"room","channels":["#a"],"lat":1e-7}],"faults":[{"kind":"inject","data":"00","at":"2d"}]},"seed":7}`)
	f.Add(`{"pacing":{"clock":"fast"},"lockstep":"-1.5ms","epoch":"\ud83d\u0000"}`)
	f.Fuzz(func(t *testing.T, text string) {
		var first, second pb.SessionSpec
		if codec.Unmarshal([]byte(text), &first) != nil {
			return
		}
		for _, marshal := range []func(proto.Message) ([]byte, error){codec.Marshal, codec.MarshalIndent, codec.MarshalBrief} {
			data, err := marshal(&first)
			if err != nil || !json.Valid(data) || codec.Unmarshal(data, &second) != nil || !proto.Equal(&first, &second) {
				t.Fatalf("%v became %s, %v, and then %v", &first, data, err, &second)
			}
		}
	})
}
