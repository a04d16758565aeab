package server_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	meshbench "github.com/meshbenchd/meshbench/clients/go"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes/meshcore/wire"
	"github.com/meshbenchd/meshbench/proto/codec"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// chain is a seed's mesh, with Alice and Bob at the ends of a line of repeaters, and the seed's choices in it.
type chain struct {
	mesh
	random *rand.Rand
	relays int
}

// step is something that a run does.
type step func(c chain)

// claim is an assertion, a run in which it holds, and runs from which what it asserts has been taken away.
// In the assertion, N stands for the number of repeaters.
type claim struct {
	assertion string
	holds     []step
	without   map[string][]step
}

func newChain(t *testing.T, daemon *meshbench.Workbench, firmware string, seed uint64) chain {
	random := rand.New(rand.NewPCG(seed, 0))
	relays, names := 1+random.IntN(3), []string{"Alice"}
	for i := range relays {
		names = append(names, fmt.Sprint("R", i+1))
	}
	f := meshbench.NewMesh("chain").Companion("Alice", "Bob").Repeater(names[1:]...)
	f.Chain(float64(random.IntN(12)), append(names, "Bob")...)
	m := openIn(t, daemon, meshbench.Definition(f.Fixture), meshbench.Seed(seed), meshbench.Firmware(firmware), meshbench.Paused())
	m.advance(time.Duration(random.IntN(5000)) * time.Millisecond)
	return chain{m, random, relays}
}

func (c chain) anyRelay() string { return fmt.Sprint("R", 1+c.random.IntN(c.relays)) }

func calling(method, params string) step {
	return func(c chain) { c.call(method, strings.ReplaceAll(params, "ANY", c.anyRelay())) }
}

func switchingOff(node string) step {
	return calling("bench.power", `{"state":"off","node":"`+node+`"}`)
}

func passing(d time.Duration) step { return func(c chain) { c.advance(d) } }

var (
	post      = calling("console.send", `{"node":"Alice","text":"hello"}`)
	direct    = calling("console.send", `{"node":"Alice","to":"Bob","text":"hello"}`)
	sever     = calling("bench.fault", `{"kind":"partition","nodes":["ANY"]}`)
	noRepeat  = calling("console.type", `{"node":"R1","command":"set repeat off"}`)
	settle    = passing(40 * time.Second)
	appComes  = func(c chain) { c.attach("Alice") }
	appWrites = func(c chain) {
		app := c.attach("Alice")
		c.advance(time.Second) // for the node to take the date, which the app's frame would wait for
		app.Send(wire.CmdGetDeviceTime.Frame())
		testenv.Eventually(c.t, "the frame or its loss", func() bool {
			return c.call("recorder.frames", `{"node":"Alice","type":"get_device_time"}`)["total_matched"] != 0.0 ||
				c.call("recorder.events", `{"contains":"dropped"}`)["total_matched"] != 0.0
		})
	}
)

var claims = []claim{
	{`{"message":{"from":"Alice","to":"Bob","text":"hello","max_hops":N,"within":"20s"}}`, []step{post, settle}, map[string][]step{
		"the message":  {settle},
		"its text":     {calling("console.send", `{"node":"Alice","text":"goodbye"}`), settle},
		"its sender":   {calling("console.send", `{"node":"Bob","text":"hello"}`), settle},
		"the path":     {sever, post, settle},
		"the receiver": {switchingOff("Bob"), post, settle},
		"the time":     {post},
	}},
	{`{"message":{"to":"Bob","acked":true}}`, []step{direct, settle}, map[string][]step{
		"the way back": {calling("bench.fault", `{"kind":"cut_link","node":"R1","to":"Alice","one_way":true}`), direct, settle},
		"the address":  {post, settle},
	}},
	{`{"message":{"to":"Bob","text":"hello","never":true}}`, []step{sever, post, settle}, map[string][]step{
		"the obstacle": {post, settle},
		"the message":  {sever, settle},
		"the time":     {post},
		"the receiver": {switchingOff("Bob"), post, settle},
		"the sender":   {post, switchingOff("Alice"), settle},
	}},
	{`{"delivered":{"node":"Bob","at_least":1}}`, []step{post, settle}, map[string][]step{
		"the path": {sever, post, settle},
	}},
	{`{"delivered":{"node":"Bob","at_most":0}}`, []step{sever, post, settle}, map[string][]step{
		"the obstacle": {post, settle},
		"the traffic":  {sever, settle},
		"the node":     {switchingOff("Bob"), post, settle},
	}},
	{`{"relays":{"at_least":N}}`, []step{post, settle}, map[string][]step{
		"a repeater": {switchingOff("ANY"), post, settle},
	}},
	{`{"relays":{"node":"R1","at_most":0}}`, []step{noRepeat, post, settle}, map[string][]step{
		"the setting": {post, settle},
		"the traffic": {noRepeat, settle},
		"the node":    {switchingOff("R1"), post, settle},
	}},
	{`{"duty_below":{"node":"R1","percent":3}}`, []step{post, settle}, map[string][]step{
		"the quiet":   {post, passing(5 * time.Second)},
		"the traffic": {settle},
		"the node":    {switchingOff("R1"), post, settle},
	}},
	{`{"receives":{"node":"Bob","within":"30s"}}`, []step{post, settle}, map[string][]step{
		"the path":       {sever, post, settle},
		"the promptness": {settle, post, settle},
	}},
	{`{"console":{"node":"R1","command":"get repeat","contains":"off"}}`, []step{noRepeat}, map[string][]step{
		"the setting": {},
		"the node":    {noRepeat, switchingOff("R1")},
	}},
	{`{"attached":{"node":"Alice","at_most":1}}`, []step{appComes}, map[string][]step{
		"the app":       {calling("bench.serve", `{"node":"Alice"}`)},
		"its restraint": {appComes, appComes},
	}},
	{`{"ready":{"node":"Alice"}}`, []step{appComes, settle}, map[string][]step{
		"the app":  {calling("bench.serve", `{"node":"Alice"}`), settle},
		"the time": {appComes},
	}},
	{`{"frames":{"node":"Alice","names":["get_device_time"]}}`, []step{appWrites}, map[string][]step{
		"the frame":   {appComes},
		"its passage": {calling("bench.fault", `{"kind":"drop_frames","node":"Alice"}`), appWrites},
	}},
}

func (cl claim) parse(t testing.TB, relays int) *pb.Assertion {
	a := &pb.Assertion{}
	ok(t, codec.Unmarshal([]byte(strings.ReplaceAll(cl.assertion, "N", fmt.Sprint(relays))), a))
	return a
}

// judge takes the steps in a seed's mesh, and returns the error of the assertion.
func (cl claim) judge(c chain, steps []step) error {
	defer c.Close()
	for _, take := range steps {
		take(c)
	}
	return c.Assert(c.t.Context(), cl.parse(c.t, c.relays))
}

func TestEveryKindOfAssertionHasAClaim(t *testing.T) {
	kinds := (*pb.Assertion)(nil).ProtoReflect().Descriptor().Oneofs().ByName("check")
	covered := map[string]bool{"stack_headroom": true} // it needs a board; see stack_test.go here and in check
	for _, cl := range claims {
		covered[string(cl.parse(t, 1).ProtoReflect().WhichOneof(kinds).Name())] = len(cl.without) > 0
	}
	for i := range kinds.Fields().Len() {
		if name := string(kinds.Fields().Get(i).Name()); !covered[name] {
			t.Errorf("nothing shows that a %s assertion can fail; add it to claims", name)
		}
	}
}

func TestEveryAssertionFailsOnceWhatItAssertsIsTakenAway(t *testing.T) {
	t.Parallel()
	testenv.EachFirmware(t, func(t *testing.T, firmware string) {
		daemon, seeds := newDaemon(t), uint64(2)
		if firmware == "builtin" {
			seeds = 8
		}
		for seed := range seeds {
			for _, cl := range claims {
				if err := cl.judge(newChain(t, daemon, firmware, seed), cl.holds); err != nil {
					t.Errorf("seed %d: %v", seed, err)
				}
				for thing, steps := range cl.without {
					err := cl.judge(newChain(t, daemon, firmware, seed), steps)
					if !errors.Is(err, meshbench.ErrAssertion) {
						t.Errorf("seed %d: without %s, %s gives %v", seed, thing, cl.assertion, err)
					}
				}
			}
		}
	})
}
