// A Go test with a mesh of its own.
package mesh_test

import (
	"net"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/clients/go/benchtest"
)

func TestBobHearsAlice(t *testing.T) {
	wb := benchtest.New(t, meshbench.Fixture("line"))
	if err := wb.Node("Alice").Send(t.Context(), "Bob", "hello Bob"); err != nil {
		t.Fatal(err)
	}
	if _, err := wb.Node("Bob").Await(t.Context(), "hello Bob", time.Minute); err != nil {
		t.Fatal(err)
	}
}

func TestAnAppCanDialAlice(t *testing.T) {
	wb := benchtest.New(t, meshbench.Fixture("line"))
	addr, err := wb.Node("Alice").Serve(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	conn, err := net.Dial("tcp", addr) // your app goes here
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if err := wb.RunUntil(t.Context(), time.Minute, meshbench.Attached("Alice", 1)); err != nil {
		t.Fatal(err)
	}
}
