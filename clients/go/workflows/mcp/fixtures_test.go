package mcp_test

import (
	"strings"
	"testing"

	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

func TestAGeneratedFixtureComesWholeOrNotAtAll(t *testing.T) {
	c := connect(t)
	var made pb.FixtureReply
	c.call(&made, "fixtures_generate", `{"shape":"line","nodes":4}`)
	var session pb.Session
	c.call(&session, "bench_open", `{"spec":{"text":%q}}`, made.GetText())
	if session.GetNodes() != 4 {
		t.Errorf("it has %d nodes", session.GetNodes())
	}
	texts, failed := c.try("fixtures_generate", `{"shape":"random","nodes":1000}`)
	if !failed || !strings.Contains(texts[0], "ask for fewer nodes") {
		t.Errorf("got %.200s", texts)
	}
}
