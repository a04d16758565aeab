package mcp

import (
	"encoding/json"
	"strings"
	"testing"

	"google.golang.org/protobuf/reflect/protoregistry"
	"pgregory.net/rapid"

	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestAnyReplyFitsAndIsCutOnlyIfItMustBe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		reply := &pb.StatusResponse{}
		for range rapid.IntRange(0, 5).Draw(t, "sessions") {
			s := &pb.Session{Fixture: strings.Repeat(rapid.SampledFrom([]string{"a", "é", "\x01"}).Draw(t, "letter"), rapid.IntRange(0, 30_000).Draw(t, "length"))}
			for range rapid.IntRange(0, 100).Draw(t, "builds") {
				s.Builds = append(s.Builds, &pb.Build{Checks: []*pb.BuildCheck{{}, {}, {}}})
			}
			reply.Sessions = append(reply.Sessions, s)
		}
		data, cuts, err := fit(reply)
		whole, _ := codec.Marshal(reply)
		if err != nil || !json.Valid(data) || len(data) > maxResult || (len(cuts) > 0) != (len(whole) > maxResult) {
			t.Fatalf("%d bytes became %d, with the cuts %q and the error %v", len(whole), len(data), cuts, err)
		}
	})
}

// A method or a field that is renamed in the proto would otherwise lose its tool or its guard without a word.
func TestTheTablesNameWhatTheProtoHas(t *testing.T) {
	for name := range offered {
		if _, err := codec.Method(name); err != nil {
			t.Error(err)
		}
	}
	for name := range withheld {
		if _, err := protoregistry.GlobalFiles.FindDescriptorByName(name); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
