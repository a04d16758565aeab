package codec_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	_ "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1" // for its fixed and signed numbers
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// fill sets some of a message's fields. The library's own messages stay empty.
func fill(t *rapid.T, m protoreflect.Message, depth int) {
	fields := m.Descriptor().Fields()
	if depth > 2 || m.Descriptor().ParentFile().Package() == "google.protobuf" || fields.Len() == 0 {
		return
	}
	for range rapid.IntRange(0, 5).Draw(t, "fields") {
		switch fd := fields.Get(rapid.IntRange(0, fields.Len()-1).Draw(t, "field")); {
		case fd.Message() != nil && fd.Message().FullName() == "google.protobuf.Value":
		case fd.IsList():
			list := m.Mutable(fd).List()
			list.Append(anyValue(t, fd, list.NewElement(), depth))
		case fd.IsMap():
			entries := m.Mutable(fd).Map()
			key := anyValue(t, fd.MapKey(), protoreflect.Value{}, depth)
			entries.Set(key.MapKey(), anyValue(t, fd.MapValue(), entries.NewValue(), depth))
		default:
			m.Set(fd, anyValue(t, fd, m.NewField(fd), depth))
		}
	}
}

func anyValue(t *rapid.T, fd protoreflect.FieldDescriptor, blank protoreflect.Value, depth int) protoreflect.Value {
	switch fd.Kind() {
	case protoreflect.MessageKind:
		fill(t, blank.Message(), depth+1)
		return blank
	case protoreflect.EnumKind:
		values := fd.Enum().Values()
		return protoreflect.ValueOf(values.Get(rapid.IntRange(0, values.Len()-1).Draw(t, "word")).Number())
	case protoreflect.StringKind:
		return protoreflect.ValueOf(rapid.StringOf(rapid.RuneFrom([]rune("a é\n\"#"))).Draw(t, "text"))
	case protoreflect.BytesKind:
		return protoreflect.ValueOf(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
	case protoreflect.BoolKind:
		return protoreflect.ValueOf(rapid.Bool().Draw(t, "truth"))
	case protoreflect.FloatKind:
		return protoreflect.ValueOf(float32(rapid.IntRange(-1e6, 1e6).Draw(t, "eighths")) / 8)
	case protoreflect.DoubleKind:
		return protoreflect.ValueOf(rapid.Float64Range(-math.MaxFloat64, math.MaxFloat64).Draw(t, "number"))
	case protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.Sfixed32Kind:
		return protoreflect.ValueOf(rapid.Int32().Draw(t, "number"))
	case protoreflect.Uint32Kind, protoreflect.Fixed32Kind:
		return protoreflect.ValueOf(rapid.Uint32().Draw(t, "number"))
	case protoreflect.Uint64Kind, protoreflect.Fixed64Kind:
		return protoreflect.ValueOf(rapid.Uint64().Draw(t, "number"))
	}
	return protoreflect.ValueOf(rapid.Int64().Draw(t, "number"))
}

func TestEveryMessageIsReadBackAsItWasWritten(t *testing.T) {
	kinds := map[protoreflect.Kind]bool{}
	var types []protoreflect.MessageType
	for mt := range protoregistry.GlobalTypes.RangeMessages {
		if strings.HasPrefix(string(mt.Descriptor().FullName()), "meshbench.") {
			types = append(types, mt)
			for i := range mt.Descriptor().Fields().Len() {
				kinds[mt.Descriptor().Fields().Get(i).Kind()] = true
			}
		}
	}
	if !kinds[protoreflect.Sint32Kind] || !kinds[protoreflect.Fixed32Kind] {
		t.Fatalf("the messages have only %v", kinds)
	}
	for _, mt := range types {
		rapid.Check(t, func(t *rapid.T) {
			m, back := mt.New().Interface(), mt.New().Interface()
			fill(t, m.ProtoReflect(), 0)
			text, err := codec.Marshal(m)
			if err == nil {
				err = codec.Unmarshal(text, back)
			}
			if err != nil || !proto.Equal(m, back) {
				t.Fatalf("%s %s is read as %v, %v", mt.Descriptor().Name(), text, back, err)
			}
		})
	}
}

func TestAWrongItemKeepsItsPlaceInAList(t *testing.T) {
	root, err := codec.ParseJSON([]byte(`{"regions": ["a", [], "c"], "channels": [[], "#b"], "lat": "north", "lon": 3}`))
	if err != nil {
		t.Fatal(err)
	}
	got := &pb.Node{Name: "from before"}
	mistakes := codec.Decode(root, got)
	want := &pb.Node{Regions: []string{"a", "", "c"}, Channels: []*pb.Channel{{}, {Name: "#b"}}, Lon: new(3.0)}
	if len(mistakes) != 3 || !proto.Equal(got, want) {
		t.Errorf("got %v, with %v", got, mistakes)
	}
}

func TestTheShortestMessageThatIsTooDeepIsRefused(t *testing.T) {
	m := &descriptorpb.DescriptorProto{}
	for depth := range codec.MaxDepth + 2 {
		wire, _ := proto.Marshal(m)
		if err := codec.CheckWire(wire, m.ProtoReflect().Descriptor()); errors.Is(err, apierr.Limit) != (depth > codec.MaxDepth) {
			t.Errorf("at depth %d: %v", depth, err)
		}
		m = &descriptorpb.DescriptorProto{NestedType: []*descriptorpb.DescriptorProto{m}}
	}
}
