package codec_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestEachFormOfARequestHasTheSameLimits(t *testing.T) {
	for nodes, want := range map[int]bool{codec.MaxNodes: false, codec.MaxNodes + 1: true} {
		request := &pb.SessionSpec{Definition: &pb.Fixture{Nodes: slices.Repeat([]*pb.Node{{}}, nodes)}}
		wire, _ := proto.Marshal(request)
		_, asJSON := codec.ParseJSON([]byte(`{"definition": {"name": "[\"", "Nodes": [` + strings.Repeat("0,", nodes-1) + "0]}}"))
		asWire := codec.CheckWire(wire, request.ProtoReflect().Descriptor())
		if errors.Is(asJSON, apierr.Limit) != want || errors.Is(asWire, apierr.Limit) != want {
			t.Errorf("%d nodes: %v as JSON, and %v as protobuf", nodes, asJSON, asWire)
		}
	}
}

func TestMessagesHaveTheDocumentedForm(t *testing.T) {
	for want, m := range map[string]proto.Message{
		`{"from":"A\n\u001b","to":"","snr_db":0,"one_way":false,"fading_db":0,"guessed":false}`: &pb.Link{From: "A\n\x1b"},
		`{"session":"","node":"","state":"cycle"}`:                                              &pb.PowerRequest{State: pb.PowerState_POWER_STATE_CYCLE},
		`{"now":"1h30m"}`:             &pb.AdvanceResponse{Now: durationpb.New(90 * time.Minute)},
		`{"id":18446744073709551615}`: &pb.SendResponse{Id: 1<<64 - 1},
		`{"links":[],"delivery":[]}`:  &pb.LinksResponse{},
		`"2026-09-01T00:00:00Z"`:      timestamppb.New(time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)),
	} {
		got, err := codec.Marshal(m)
		if err != nil || string(got) != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
		back := m.ProtoReflect().New().Interface()
		if err := codec.Unmarshal([]byte(want), back); err != nil || !proto.Equal(back, m) {
			t.Errorf("%s reads as %v, %v", want, back, err)
		}
	}
}

func TestAFaultsKindIsAWordBesideItsFields(t *testing.T) {
	const text = `{"kind":"inject","node":"A","text":"x","data":"3eff"}`
	var f pb.Fault
	if err := codec.Unmarshal([]byte(text), &f); err != nil || string(f.GetInject().GetData()) != "\x3e\xff" {
		t.Fatalf("got %v, %v", &f, err)
	}
	if got, _ := codec.MarshalBrief(&f); string(got) != text {
		t.Errorf("got %s", got)
	}
}

func TestInputIsReadAsPeopleTypeIt(t *testing.T) {
	var got pb.Node
	err := codec.Unmarshal([]byte(`{"Name":7,"role":"Room","heightM":"2.5","regions":"sco","channels":["#a",{"name":"b"}],"lat":null}`), &got)
	want := &pb.Node{Name: "7", Role: pb.Role_ROLE_ROOM, HeightM: new(2.5), Regions: []string{"sco"}, Channels: []*pb.Channel{{Name: "#a"}, {Name: "b"}}}
	if err != nil || !proto.Equal(&got, want) {
		t.Errorf("got %v, %v", &got, err)
	}
}

func TestAMistakeNamesItsPlaceAndTheWayOut(t *testing.T) {
	for input, want := range map[string]string{
		`{"nodez":[]}`:                                  `unknown field "nodez"; did you mean "nodes"?`,
		`{"nodes":[{"tx_power":1}]}`:                    `nodes[0]: unknown field "tx_power"; did you mean "tx_power_dbm"?`,
		`{"nodes":[{},{"role":"repeter"}]}`:             `did you mean "repeater"?`,
		`{"duration":5}`:                                `duration: "5" needs a unit, such as 5s or 5ms`,
		`{"seed":-1}`:                                   `seed: expected a whole number from 0 to 18446744073709551615, but found "-1"`,
		`{"seed":1,"Seed":2}`:                           `seed is given twice`,
		`{"faults":[{"kind":"injekt"}]}`:                `did you mean "inject"?`,
		`{"faults":[{"text":"x"}]}`:                     `kind is missing`,
		`{"air":{"capture_db":"NaN"}}`:                  `expected a number`,
		`{"assertions":[{"delivered":{},"relays":{}}]}`: `delivered and relays exclude each other`,
		`{"name":`:                                      `the JSON ends too soon`,
		`{} {}`:                                         `there is more after the first value`,
		`[]`:                                            `expected an object`,
	} {
		err := codec.Unmarshal([]byte(input), &pb.Fixture{})
		if !errors.Is(err, apierr.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", input, err, want)
		}
	}
}

func TestDeepJSONIsRefused(t *testing.T) {
	if err := codec.Unmarshal([]byte(strings.Repeat("[", 1e6)), &pb.Fixture{}); !errors.Is(err, apierr.Limit) {
		t.Errorf("got %v", err)
	}
}

func TestDurationsAreReadAsTyped(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90s": 90 * time.Second, "1h 30m": 90 * time.Minute, "-5m": -5 * time.Minute, "0": 0,
		"2d": 48 * time.Hour, "1.5d": 36 * time.Hour, "-1d12h": -36 * time.Hour,
	} {
		if got, err := codec.ParseDuration(text); got != want || err != nil {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "d", "5", "1h2d", "1d-1h", "--1s", "999999d", "106751d24h"} {
		if got, err := codec.ParseDuration(text); err == nil {
			t.Errorf("%q reads as %v", text, got)
		}
	}
}

func TestEveryMethodIsFoundByItsNameAndHasAComment(t *testing.T) {
	for _, m := range codec.Methods() {
		if got, err := codec.Method(codec.Name(m)); got != m || codec.Comment(m) == "" {
			t.Errorf("%s: got %v, %v, with the comment %q", m.FullName(), got, err, codec.Comment(m))
		}
		codec.Schema(m.Input())
		codec.Schema(m.Output())
	}
	if m, err := codec.Method("bench.add_node"); err != nil || m.FullName() != "meshbench.v1.Bench.AddNode" {
		t.Errorf("got %v, %v", m, err)
	}
	if _, err := codec.Method("bench.serv"); !errors.Is(err, apierr.NotFound) || !strings.Contains(err.Error(), `"bench.serve"`) {
		t.Errorf("got %v", err)
	}
	if got := codec.Comment(pb.Role_ROLE_EMITTER.Descriptor().Values().ByName("ROLE_EMITTER")); !strings.HasPrefix(got, "A source of noise") {
		t.Errorf("got %q", got)
	}
}
