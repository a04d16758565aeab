package driver

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/meshbenchd/meshbench/engine"
	"github.com/meshbenchd/meshbench/nodes"
	"github.com/meshbenchd/meshbench/nodes/meshtastic/wire"
	"github.com/meshbenchd/meshbench/proto/apierr"
	"github.com/meshbenchd/meshbench/proto/codec"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
	pb "github.com/meshbenchd/meshbench/proto/meshbench/v1"
)

// answerWithin allows for a radio that restarts when its port is opened, and for a full database at 115,200 baud.
const answerWithin = 30 * time.Second

// Install has nothing to do: the node's number is its board's, and its key is set as its other settings are.
func (d *driver) Install() error { return nil }

// workbench is a node on its Rig.
type workbench struct {
	*driver
	rig *engine.Rig
	// before is what the flash had been given in an earlier session.
	before kept
	// stocked is the contacts that the node has been given on flash.
	stocked map[uint32]bool
}

func (d *driver) Start(rig *engine.Rig, boot nodes.Boot) error {
	if !d.spec.Provisioned {
		return d.readRadio(rig)
	}
	w := &workbench{driver: d, rig: rig}
	d.connected = true
	if !d.keepShift {
		d.shift = 0
	}
	d.keepShift = false
	date := boot.Date.Add(d.shift)
	if date.Before(d.spec.EarliestDate) {
		return apierr.Invalid.Errorf("firmware %s ignores dates before %s, when it was built, and the run is at %s; "+
			"give it a later epoch", d.spec.Label, d.spec.EarliestDate.Format(time.RFC3339), date.Format(time.RFC3339))
	}
	var err error
	if boot.Provision {
		err = w.provision(boot)
	} else {
		err = w.setClock(date)
	}
	if err != nil {
		return err
	}
	if err := w.read(wire.OnlyConfig); err != nil {
		return err
	}
	d.connected = d.companion()
	if !d.connected {
		rig.Write(wire.Frame(&mt.ToRadio{Frame: &mt.ToRadio_Disconnect{Disconnect: true}}))
	}
	err = w.settle(eagerPoll)
	rig.Output = nil
	return err
}

// The firmware looks for its app's bytes within eagerPoll while they are talking, and else within slowPoll.
const eagerPoll, slowPoll = 20 * time.Millisecond, 250 * time.Millisecond

// settle gives real firmware time for something that it does not answer, and that the model does at once.
func (w *workbench) settle(takes time.Duration) error {
	if w.spec.Modelled {
		takes = 0
	}
	return w.rig.Idle(takes)
}

// await runs the node until it prints a frame that ends the wait, and reports whether it did.
func (w *workbench) await(limit time.Duration, ends func(*mt.FromRadio) bool) (ended bool, err error) {
	return w.rig.RunUntil(limit, func() bool {
		w.fromNode.Feed(w.rig.Output, func(token []byte) {
			if m := new(mt.FromRadio); wire.Unframe(token, m) {
				ended = ends(m) || ended
			}
		})
		w.rig.Output = nil
		return ended
	})
}

// read fills the view. It asks again while the node is silent, since one that is starting hears nothing.
func (w *workbench) read(nonce uint32) error {
	const patience = 3 * time.Second
	w.view = view{}
	for start, heard := w.rig.Now(), false; w.rig.Now() < start+answerWithin; {
		if !heard {
			w.view.asked(nonce)
			w.rig.Write(wire.Frame(&mt.ToRadio{Frame: &mt.ToRadio_WantConfigId{WantConfigId: nonce}}))
		}
		heard = false
		complete, err := w.await(patience, func(m *mt.FromRadio) bool {
			heard = w.view.take(m) || heard
			if p := m.GetPacket(); p != nil && !w.spec.Provisioned {
				w.held = append(w.held, p) // it has waited for an app
			}
			return m.GetConfigCompleteId() == nonce && w.view.info != nil
		})
		if complete || err != nil {
			return err
		}
	}
	return apierr.Timeout.Errorf(
		"it did not finish the Meshtastic handshake within %s; check that it runs Meshtastic, with its serial or TCP API on",
		answerWithin,
	)
}

// setClock awaits no answer, since a managed node gives none.
func (w *workbench) setClock(date time.Time) error {
	if err := w.read(wire.OnlyConfig); err != nil {
		return err
	}
	w.tell(setTime(date.Unix()))
	w.takesDate = false
	return w.settle(eagerPoll)
}

func (w *workbench) tell(m *mt.AdminMessage) { w.rig.Write(wire.Frame(wire.ToNode(w.adminPacket(m)))) }

func setTime(seconds int64) *mt.AdminMessage {
	return &mt.AdminMessage{Verb: &mt.AdminMessage_SetTimeOnly{SetTimeOnly: uint32(seconds)}}
}

func (w *workbench) admin(m *mt.AdminMessage) (refused error) {
	p := w.adminPacket(m)
	w.view.follow(m)
	w.rig.Write(wire.Frame(wire.ToNode(p)))
	answered, err := w.await(time.Second, func(m *mt.FromRadio) bool {
		if m.GetPacket().GetDecoded().GetRequestId() != p.Id {
			return false
		}
		refused = refusal(m.GetPacket())
		return true
	})
	if err == nil && !answered {
		return apierr.State.Errorf("it ignores admin messages, as a managed node does; start from fresh state")
	}
	return cmp.Or(err, refused)
}

// provision applies the fixture in one edit, and restarts the node.
func (w *workbench) provision(boot nodes.Boot) error {
	if err := w.takeUp(boot.Kept); err != nil {
		return err
	}
	w.peers = w.mesh.contacts(w.driver)
	if boot.Kept == nil {
		if err := w.stock(uint32(boot.Date.Unix())); err != nil {
			return err
		}
	}
	if err := w.setClock(boot.Date); err != nil {
		return err
	}
	w.tell(&mt.AdminMessage{Verb: &mt.AdminMessage_BeginEditSettings{BeginEditSettings: true}})
	if err := w.applyFixture(); err != nil {
		return err
	}
	w.tell(&mt.AdminMessage{Verb: &mt.AdminMessage_CommitEditSettings{CommitEditSettings: true}})
	// A flash that could not be written shows when the node next runs.
	if err := w.settle(slowPoll); err != nil {
		return err
	}
	if err := w.rig.Cycle(); err != nil {
		return err
	}
	return w.age(boot.Date)
}

// Flush has the node save what it has learnt of other nodes, which the firmware does at most once a minute unless
// one is removed. A managed node ignores that.
func (d *driver) Flush(rig *engine.Rig) error {
	const nobody = 1 // a reserved number
	w := &workbench{driver: d, rig: rig}
	w.tell(forgetNode(nobody))
	return cmp.Or(rig.Run(time.Second), rig.Idle(time.Minute))
}

// settings returns the fixture's node as console lines. It gives the defaults too, so that kept state
// follows a setting that is taken out of the fixture.
func (w *workbench) settings() []string {
	lora, n := w.profile.LoRa, w.spec.Node
	set := func(name string, value any) string { return fmt.Sprint("set ", name, " ", value) }
	lines := []string{
		set("owner.long_name", n.Name),
		set("owner.short_name", w.card.ShortName),
		set("device.role", codec.Word(w.profile.Role)),
		set("security.private_key", hex.EncodeToString(w.profile.Key)),
		set("lora.region", codec.Word(lora.Region)),
		set("lora.modem_preset", codec.Word(lora.ModemPreset)),
		set(
			"lora.bandwidth",
			lora.Bandwidth,
		),
		set("lora.spread_factor", lora.SpreadFactor),
		set("lora.coding_rate", lora.CodingRate),
		set("lora.use_preset", lora.UsePreset),
		set("lora.override_frequency", lora.OverrideFrequency),
		set("lora.hop_limit", lora.HopLimit),
		set("lora.tx_power", lora.TxPower),
		set("telemetry.device_telemetry_enabled", true),
		set(
			"telemetry.environment_measurement_enabled",
			n.Role == pb.Role_ROLE_SENSOR || wire.WeatherData(0, n.Readings) != nil,
		),
		"channel 0 AQ==",
	}
	if w.profile.Role == mt.Role_ROLE_ROUTER {
		lines = append(lines, set("device.rebroadcast_mode", "all")) // the role's own mode would stop TAK
	}
	for slot := 1; slot < wire.MaxChannels; slot++ {
		line := fmt.Sprint("channel ", slot, " off")
		if slot <= len(w.profile.Channels) {
			c := w.profile.Channels[slot-1]
			line = fmt.Sprint("channel ", slot, " ", cmp.Or(hex.EncodeToString(c.Key), "00"), " ", c.Name)
		}
		lines = append(lines, line)
	}
	if wire.PositionOf(n) == nil {
		return append(lines, "position off")
	}
	return append(lines, fmt.Sprint("position ", n.GetLat(), " ", n.GetLon()))
}

// unrelayed returns a broadcast that its receiver will not pass on.
func unrelayed(channel *wire.Channel, from, id uint32, data *mt.Data) []byte {
	h := wire.Header{To: wire.Broadcast, From: from, ID: id, Hash: channel.Hash, Relay: wire.LastByte(from)}
	return h.Encode(channel.Seal(from, id, data))
}
