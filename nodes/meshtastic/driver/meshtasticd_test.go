package driver_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/internal/testenv"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/model"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/native"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// newNode makes a model, or real firmware for a test under TestOnMeshtasticd.
func newNode(t testing.TB, spec *nodes.Spec) engine.Node {
	backend := model.Backend
	spec.Flash = nodes.Memory{}
	if firmware := testenv.MeshtasticFirmware(t); firmware != "builtin" {
		backend, spec.Program, spec.Flash = native.Backend, firmware, nodes.Disk(t.TempDir())
	}
	spec.Traits = backend.Traits
	node, err := backend.New(spec)
	if err != nil {
		t.Fatal(err)
	}
	return node
}

// latency is how long the node may take to answer its app.
func (r *radio) latency() time.Duration {
	if r.spec.Modelled {
		return 0
	}
	return 400 * time.Millisecond
}

// TestOnMeshtasticd runs the tests that need no sensor, and no answer in the same instant.
func TestOnMeshtasticd(t *testing.T) {
	testenv.OnMeshtasticd(t,
		TestADirectMessageIsEncryptedToItsRecipientAndAcknowledgedAcrossTwoRelays,
		TestAnAnswerTeachesTheNextHopAndAFailedOneFallsBackToAFlood,
		TestRolesDecideWhoRelaysAndInWhatOrder,
		TestTheClientThatHeardAPacketWorstMostlyRelaysIt,
		TestTheHopLimitEndsAFlood,
		TestWithItsAcksLostAMessageIsSentThreeTimesDeliveredOnceAndReportedAsFailed,
		TestMissingAndStaleKeysGetTheFirmwaresNaks,
		TestAnAppsTextDoesNotOvertakeACommandThatIsUnderWay,
		TestANewKeyIsIgnoredUntilTheOldEntryIsForgotten,
		TestStrangersExchangeNodeInfoAfterABroadcast,
		TestATracerouteNamesTheRelaysAndEachSNRBothWays,
		TestAStrongLinkIsReportedAt12DBAndRelayedWithinSeconds,
		TestAChannelIsRelayedByNodesThatCannotReadIt,
		TestNodesOnOtherPresetsDoNotHearEachOther,
		TestARegionsDutyCycleStopsANode,
		TestTheNodeFillsInAMissingIdAndIgnoresARepeatedOne,
		TestTheLongestTextsFitAndLongerOnesAreRefused,
		TestMessagesWaitForAnAppThatIsAwayAndTheOldestGiveWay,
		TestTheBenchWaitsOutTheRateLimitBetweenItsTexts,
		TestASilentTCPClientIsCutOffUnlessThatIsTurnedOff,
		TestARebootCanBeCancelled,
		TestSettingsThatTheSchemaLacksSurviveARestart,
		TestAWipedNodeHasANewKeyAndNoRegion,
		TestKeptStateKeepsTheAppsChangesAndFollowsTheFixtures,
		TestANodeCanBeBrokenThroughItsOwnInputs,
		TestTheConsoleNamesWhatIsWrong,
		TestAFreeHopBetweenFavouriteRoutersStillCounts,
		TestEachKindOfPacketIsInjectedUnderTheIdThatIsReturned,
		TestAnInjectedPacketWaitsForTheAppUntilTheQueueIsFull,
		TestAStreamHoldsAnyRateOrDurationInSimulatedTime,
		TestEachKindOfGeneratedTrafficCanBeTurnedOff,
		TestRecordedFramesKeepTheirGapsAtAnySpeedAndAreReaddressed,
		TestAStreamThatCannotBePlayedIsRefusedAndTheOldOneGoesOn,
		TestASquadReachesTheAppAndABridgeAndAnEventCrossesTheAirToAnotherBridge,
		TestAShiftOfTheClockTakesEffectAlsoJustAfterAnother,
		TestATextThatComesTooSoonDoesNotCountAsSent,
		TestContactsOnFlashAreAsIfTheyHadBeenHeard,
		TestWhatANodeHasHeardIsSavedAsTheSessionEnds,
	)
}

func TestAShiftOfTheClockTakesEffectAlsoJustAfterAnother(t *testing.T) {
	b, alice, _ := pair(t)
	for _, day := range []string{"2036-09-02T00:0", "2036-09-03T00:0"} {
		alice.Driver.(nodes.Breakable).ShiftClock(24*time.Hour, func(err error) { want(t, "error", err, nil) })
		b.run(5 * time.Second)
		want(t, "clock", alice.do("clock")[:len(day)], day)
	}
	want(t, "a warning for each restart", len(alice.warnings), alice.restarts)
	want(t, "at most the second takes a restart", alice.restarts <= 1, true)
}

func TestATextThatComesTooSoonDoesNotCountAsSent(t *testing.T) {
	b, alice, bob := pair(t)
	alice.connect()
	for range 8 {
		alice.post(wire.Broadcast, text("hello"), func(p *mt.MeshPacket) { p.WantAck = false })
		b.run(1100*time.Millisecond - alice.latency())
	}
	b.run(time.Minute)
	want(t, "sent and received", [2]int{len(alice.sent), len(bob.received)}, [2]int{4, 4})
}

func TestContactsOnFlashAreAsIfTheyHadBeenHeard(t *testing.T) {
	entry := func(contacts ...string) *mt.NodeInfo {
		specs := []*pb.Node{client("A"), router("B"), client("C"), client("D"), client("E"), client("F")}
		specs[0].Contacts, specs[1].Lat, specs[1].Lon = contacts, new(-33.5), new(151.25)
		b := start(t, "", specs...)
		frames := b.named("A").connect().handshake(wire.OnlyNodes)
		i := slices.IndexFunc(frames, func(m *mt.FromRadio) bool { return m.GetNodeInfo().GetNum() == b.named("B").num })
		info := frames[i].GetNodeInfo()
		info.LastHeard /= 10 // hearing takes a moment
		return info
	}
	if heard, stocked := entry("B"), entry("B", "C", "D", "E", "F"); !proto.Equal(heard, stocked) {
		t.Errorf("a contact among few is %v, and among many %v", heard, stocked)
	}
}

func TestWhatANodeHasHeardIsSavedAsTheSessionEnds(t *testing.T) {
	b, alice, _ := pair(t)
	for n := range 2 {
		host{alice}.Deliver(alice.Driver.(nodes.Breakable).Stranger(n))
	}
	b.run(5 * time.Second)
	rig := alice.station.Lift()
	want(t, "error", alice.Flush(rig), nil)
	rig.Halt()
	alice.Stop()
	alice.powerOn(nodes.Boot{})
	want(t, "the last one is known", strings.Contains(alice.do("nodes"), "Stranger 2"), true)
}
