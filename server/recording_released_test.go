package server_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// releasedRecording returns a copy of a recording of format 2, which the first release wrote. An app talks to Alice
// under a fault, a fault moves Van, Bob is moved to Greenwich, a move of Alice is refused,
// and Hill is cycled while off.
func releasedRecording(t *testing.T) string { return copyOf(t, "testdata/released/recording") }

func copyOf(t *testing.T, recording string) string {
	dir := filepath.Join(t.TempDir(), "copy")
	ok(t, os.CopyFS(dir, os.DirFS(recording)))
	return dir
}

func describeRecording(t *testing.T, daemon *meshbench.Workbench, id, at string) *pb.RecorderDescribeResponse {
	t.Helper()
	return answer(daemon.Recorder.Describe(t.Context(), &pb.RecorderDescribeRequest{Session: id, At: at}))(t)
}

func placesAndPower(nodes []*pb.NodeState) string {
	var all []string
	for _, n := range nodes {
		all = append(all, fmt.Sprint(n.GetName(), " ", n.GetLat(), n.GetLon(), n.GetHeightM(),
			n.GetPowered(), n.GetRestarts()))
	}
	return strings.Join(all, ", ")
}

// hasAllOf reports whether a JSON value has everything that another has. Its objects may have more keys.
func hasAllOf(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		object, _ := got.(map[string]any)
		for key, value := range want {
			if !hasAllOf(object[key], value) {
				return false
			}
		}
		return true
	case []any:
		list, _ := got.([]any)
		return slices.EqualFunc(list, want, hasAllOf)
	}
	return reflect.DeepEqual(got, want)
}

func TestAReleasedRecordingExportsAllThatTheReleaseDid(t *testing.T) {
	t.Parallel()
	var export []byte
	request := &pb.ExportRequest{Session: releasedRecording(t), Bench: true}
	for part, err := range meshbench.Each(newDaemon(t).Recorder.Export(t.Context(), request)) {
		ok(t, err)
		if export = append(export, part.GetData()...); len(part.GetDamage()) > 0 {
			t.Errorf("it is said to be damaged: %q", part.GetDamage())
		}
	}
	got := slices.Collect(strings.Lines(string(export)))
	want := slices.Collect(strings.Lines(string(answer(os.ReadFile("testdata/released/export.jsonl"))(t))))
	if len(got) != len(want) {
		t.Fatalf("it has %d lines, want %d", len(got), len(want))
	}
	for i := range want {
		var is, was any
		ok(t, json.Unmarshal([]byte(got[i]), &is))
		ok(t, json.Unmarshal([]byte(want[i]), &was))
		if !hasAllOf(is, was) {
			t.Errorf("line %d is\n%swant all of\n%s", i+1, got[i], want[i])
		}
	}
}

func TestAReleasedRecordingIsDescribedAndReplayed(t *testing.T) {
	t.Parallel()
	daemon, dir := newDaemon(t), releasedRecording(t)
	const want = "Alice 56.3 -3 2 true 0, Hill 56.31 -3 20 true 1, Bob 56.3312345678 0 12 true 0, Van 57.5 -4 2 true 0"
	if got := placesAndPower(describeRecording(t, daemon, dir, "").GetNodes()); got != want {
		t.Errorf("the nodes are\n%s, want\n%s", got, want)
	}
	verdict, warnings := replayTo(t, daemon, dir, nil)
	const caveat = "whose radio model was not this one's, so a difference may be meshbench's own"
	if !strings.Contains(warnings, caveat) || len(verdict.GetWarnings()) != 1 {
		t.Errorf("got %v, with the warnings %q", verdict, warnings)
	}
	// The air is as it was, but the release let an app read an SNR of over 12 dB.
	tells(t, verdict.GetDifference(), "Alice gave its app log_rx_data")
	if strings.Contains(verdict.GetDifference(), "radio model") {
		t.Errorf("a cause is given that nothing has shown: %s", verdict.GetDifference())
	}
	if then := describeRecording(t, daemon, dir, "").GetRecording().GetFinal(); verdict.GetDigest() != then.GetDigest() {
		t.Errorf("the digest is %s, and was %s", verdict.GetDigest(), then.GetDigest())
	}
}

func TestAReleasedRecordingThatWasCutSaysSo(t *testing.T) {
	t.Parallel()
	daemon := newDaemon(t)
	for name, size := range map[string]int64{"000000000000.pb": 1500, "info.pb": 200, "origin.pb": 100} {
		dir := releasedRecording(t)
		ok(t, os.Truncate(filepath.Join(dir, name), size))
		res := answer(daemon.Recorder.Packets(t.Context(), &pb.Query{Session: dir}))(t)
		if !strings.Contains(fmt.Sprint(res.GetWindow().GetDamage()), name) || len(res.GetPackets()) == 0 {
			t.Errorf("with %s cut, it has %d packets and the damage %q",
				name, len(res.GetPackets()), res.GetWindow().GetDamage())
		}
	}
}
