package server_test

import (
	"fmt"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
)

// trio is three companions that all hear each other.
const trio = `
nodes:
  - {name: Alice, role: companion}
  - {name: Bob, role: companion}
  - {name: Carol, role: companion}
`

// waits are the ways to wait for a message at Bob. Each reports whether it was met.
var waits = map[string]func(m mesh, text string) bool{
	"Await": func(m mesh, text string) bool {
		_, err := m.Node("Bob").Await(m.t.Context(), text, 20*time.Second)
		return err == nil
	},
	"messages": func(m mesh, text string) bool {
		_, err := m.try("console.messages", `{"node":"Bob","wait":"20s","contains":"`+text+`"}`)
		return err == nil
	},
	"until at any node": func(m mesh, text string) bool {
		return m.RunUntil(m.t.Context(), 20*time.Second, meshbench.Arrived(text, "")) == nil
	},
}

func TestAMessageMeetsOneWaitOfAnyKind(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, trio))
	for first, meet := range waits {
		for second, meetAgain := range waits {
			text := fmt.Sprintf("%s, then %s.", first, second)
			ok(t, m.Node("Alice").Send(t.Context(), "Bob", text))
			m.advance(10 * time.Second)
			listed := func() int {
				return len(m.call("console.messages", `{"node":"Bob","contains":"`+text+`"}`)["messages"].([]any))
			}
			if listed() != 1 || !meet(m, text) || meetAgain(m, text) || listed() != 1 {
				t.Errorf("%s: one message must meet the first wait alone, and stay listed", text)
			}
			ok(t, m.Assert(t.Context(), meshbench.Arrived(text, "Bob")))
			ok(t, m.Node("Alice").Send(t.Context(), "Bob", text))
			if !meetAgain(m, text) {
				t.Errorf("%s: a new message with the same text meets no wait", text)
			}
			m.advance(10 * time.Second)
		}
	}
}

func TestWaitsTakeMessagesInOrderAndEachNodeHasItsOwn(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, trio))
	for _, text := range []string{"pong 1", "pong 2"} {
		ok(t, m.Node("Alice").Post(t.Context(), "", text))
		m.advance(10 * time.Second)
	}
	for _, node := range []string{"Bob", "Carol"} {
		for _, want := range []string{"pong 1", "pong 2"} {
			if got, err := m.Node(node).Await(t.Context(), "pong", 0); err != nil || got.GetText() != want || got.GetTo() != node {
				t.Errorf("%s: got %v, %v; want %s", node, got, err, want)
			}
		}
		_, err := m.Node(node).Await(t.Context(), "pong", time.Second)
		refused(t, err, meshbench.ErrTimeout, "met an earlier wait")
	}
}

func TestAnAcknowledgementMeetsAWaitOfItsOwn(t *testing.T) {
	t.Parallel()
	m := open(t, yaml(t, trio))
	ok(t, m.Node("Alice").Send(t.Context(), "Bob", "ping"))
	ok(t, m.RunUntil(t.Context(), time.Minute, meshbench.Arrived("ping", "Bob")))
	ok(t, m.RunUntil(t.Context(), time.Minute, meshbench.Acked("ping")))
	ok(t, m.Node("Bob").PowerOff(t.Context()))
	ok(t, m.Node("Alice").Send(t.Context(), "Bob", "ping"))
	refused(t, m.RunUntil(t.Context(), time.Minute, meshbench.Acked("ping")), meshbench.ErrTimeout, "has not arrived")
}
