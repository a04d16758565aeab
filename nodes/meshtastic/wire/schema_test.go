package wire

import (
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/meshbenchd/meshbench/internal/testenv"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// dumpSchema prints the descriptors of the official Python client.
const dumpSchema = `
import sys
from google.protobuf.descriptor_pb2 import FileDescriptorSet
from meshtastic.protobuf import admin_pb2, atak_pb2
files, todo = {}, [admin_pb2.DESCRIPTOR, atak_pb2.DESCRIPTOR]
for file in todo:
    files[file.name] = file
    todo.extend(d for d in file.dependencies if d.name not in files)
out = FileDescriptorSet()
for file in files.values():
    file.CopyToProto(out.file.add())
sys.stdout.buffer.write(out.SerializeToString())`

// comparison holds this project's messages to the official ones.
type comparison struct {
	*testing.T
	seen map[protoreflect.FullName]bool
}

func TestEveryFieldAndEnumValueIsTheOfficialClients(t *testing.T) {
	dump, err := testenv.Python(t, "-c", dumpSchema).Output()
	set := &descriptorpb.FileDescriptorSet{}
	if err != nil || proto.Unmarshal(dump, set) != nil {
		t.Fatalf("reading the official descriptors: %v", err)
	}
	official, err := protodesc.NewFiles(set)
	if err != nil {
		t.Fatal(err)
	}
	c := comparison{t, map[protoreflect.FullName]bool{}}
	for _, root := range []proto.Message{
		&mt.ToRadio{}, &mt.FromRadio{}, &mt.AdminMessage{}, &mt.Routing{}, &mt.Waypoint{}, &mt.RouteDiscovery{}, &mt.Telemetry{},
		&mt.TAKPacket{}, &mt.TAKPacketV2{},
	} {
		ours := root.ProtoReflect().Descriptor()
		theirs, err := official.FindDescriptorByName(protoreflect.FullName("meshtastic.protobuf").Append(ours.Name()))
		if err != nil {
			t.Fatal(err)
		}
		c.message(ours, theirs.(protoreflect.MessageDescriptor))
	}
	for _, file := range []protoreflect.FileDescriptor{
		mt.File_meshbench_meshtastic_v1_packet_proto, mt.File_meshbench_meshtastic_v1_settings_proto,
		mt.File_meshbench_meshtastic_v1_client_proto, mt.File_meshbench_meshtastic_v1_tak_proto,
	} {
		for i := range file.Messages().Len() {
			if name := file.Messages().Get(i).FullName(); !c.seen[name] {
				t.Errorf("%s was not compared", name)
			}
		}
	}
}

func plain(name protoreflect.Name) string {
	return strings.ToLower(strings.ReplaceAll(string(name), "_", ""))
}

func (c comparison) message(ours, theirs protoreflect.MessageDescriptor) {
	c.seen[ours.FullName()] = true
	for i := range ours.Fields().Len() {
		our := ours.Fields().Get(i)
		their := theirs.Fields().ByNumber(our.Number())
		switch {
		case their == nil || plain(their.Name()) != plain(our.Name()):
			c.Errorf("%s: its number %d is officially %v", our.FullName(), our.Number(), their)
		case our.IsList() != their.IsList() || our.HasPresence() != their.HasPresence():
			c.Errorf("%s differs in being repeated or optional", our.FullName())
		case our.Kind() == protoreflect.Uint32Kind && their.Kind() == protoreflect.EnumKind:
		case our.Kind() != their.Kind():
			c.Errorf("%s is %v, and officially %v", our.FullName(), our.Kind(), their.Kind())
		case our.Enum() != nil:
			c.enum(our.Enum(), their.Enum())
		case our.Message() != nil:
			c.message(our.Message(), their.Message())
		}
	}
}

// enum compares names less this project's prefix, and less the official words for a port.
func (c comparison) enum(ours, theirs protoreflect.EnumDescriptor) {
	shorter := strings.NewReplacer("unknown", "unspecified", "message", "", "plugin", "", "app", "")
	for i := range ours.Values().Len() {
		our := ours.Values().Get(i)
		name, their := strings.TrimPrefix(plain(our.Name()), plain(ours.Name())), theirs.Values().ByNumber(our.Number())
		if their == nil || !slices.Contains([]string{plain(their.Name()), shorter.Replace(plain(their.Name()))}, name) {
			c.Errorf("%s: its number %d is officially %v", our.FullName(), our.Number(), their)
		}
	}
}
