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
}

func (d *driver) Start(rig *engine.Rig, boot nodes.Boot) error {
	if !d.spec.Provisioned {
		return d.readRadio(rig)
	}
	w := &workbench{driver: d, rig: rig}
	d.connected = true
	if boot.Provision {
		if err := w.provision(boot); err != nil {
			return err
		}
	}
	if err := w.read(wire.OnlyConfig); err != nil {
		return err
	}
	w.setClock(boot.Date)
	if err := rig.Run(w.pace(20 * time.Millisecond)); err != nil {
		return err
	}
	if d.connected = d.companion(); !d.connected {
		rig.Write(wire.Frame(&mt.ToRadio{Frame: &mt.ToRadio_Disconnect{Disconnect: true}}))
	}
	rig.Output = nil
	return nil
}

// pace returns the time that real firmware needs for something which the model does at once.
func (w *workbench) pace(d time.Duration) time.Duration {
	if w.spec.Modelled {
		return 0
	}
	return d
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
	return apierr.Timeout.Errorf("it did not finish the Meshtastic handshake within %s; check that it runs Meshtastic, with its serial or TCP API on", answerWithin)
}

// setClock awaits no answer, since a managed node gives none.
func (w *workbench) setClock(date time.Time) {
	w.rig.Write(wire.Frame(wire.ToNode(w.adminPacket(setTime(date.Unix())))))
}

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
	if err := w.read(wire.OnlyConfig); err != nil {
		return err
	}
	w.setClock(boot.Date)
	w.rig.Write(wire.Frame(wire.ToNode(w.adminPacket(&mt.AdminMessage{Verb: &mt.AdminMessage_BeginEditSettings{BeginEditSettings: true}}))))
	if err := w.applyFixture(); err != nil {
		return err
	}
	w.rig.Write(wire.Frame(wire.ToNode(w.adminPacket(&mt.AdminMessage{Verb: &mt.AdminMessage_CommitEditSettings{CommitEditSettings: true}}))))
	// A flash that could not be written shows when the node next runs.
	if err := w.rig.Run(w.pace(300 * time.Millisecond)); err != nil {
		return err
	}
	if err := w.rig.Cycle(); err != nil {
		return err
	}
	return w.age(boot.Date)
}

// Flush waits out the minute after which the firmware saves what it has learnt of other nodes.
func (d *driver) Flush(rig *engine.Rig) error { return rig.Idle(time.Minute) }

// age runs the node for a time of its own, so that the mesh starts as one that has long been running:
// without every node announcing itself at once, and with their regular broadcasts spread out.
func (w *workbench) age(date time.Time) error {
	// It ends well after one of the node's three-hourly announcements, so that it will answer a stranger.
	const cycle, least, spread = 3 * time.Hour, 15 * time.Minute, 2 * time.Hour
	random := engine.Stream(w.spec.Seed, "meshtastic uptime", w.spec.Name)
	uptime := least + time.Duration(random.Int64N(spread.Milliseconds()))*time.Millisecond + time.Duration(random.IntN(4))*cycle
	w.rig.Instant = true
	defer func() { w.rig.Instant, w.rig.Transmitted = false, nil }()
	if w.spec.Modelled {
		return w.rig.Run(uptime)
	}
	w.setClock(date.Add(-uptime % cycle)) // its first date makes it announce itself
	err := w.rig.Run(time.Second)
	for left := uptime % cycle; left > 3*time.Second && err == nil; left -= 5 * time.Minute {
		err = cmp.Or(w.rig.Idle(min(left, 5*time.Minute)-3*time.Second), w.rig.Run(3*time.Second))
	}
	return err
}

// settings returns the fixture's node as console lines. It gives the defaults too, so that kept state
// follows a setting that is taken out of the fixture.
func (w *workbench) settings() []string {
	lora, n := w.profile.LoRa, w.spec.Node
	set := func(name string, value any) string { return fmt.Sprint("set ", name, " ", value) }
	lines := []string{
		set("owner.long_name", n.Name), set("owner.short_name", w.card.ShortName),
		set("device.role", codec.Word(w.profile.Role)), set("security.private_key", hex.EncodeToString(w.profile.Key)),
		set("lora.region", codec.Word(lora.Region)), set("lora.modem_preset", codec.Word(lora.ModemPreset)),
		set("lora.bandwidth", lora.Bandwidth), set("lora.spread_factor", lora.SpreadFactor), set("lora.coding_rate", lora.CodingRate),
		set("lora.use_preset", lora.UsePreset), set("lora.override_frequency", lora.OverrideFrequency),
		set("lora.hop_limit", lora.HopLimit), set("lora.tx_power", lora.TxPower),
		set("telemetry.device_telemetry_enabled", true),
		set("telemetry.environment_measurement_enabled", n.Role == pb.Role_ROLE_SENSOR || wire.WeatherData(0, n.Readings) != nil),
		"channel 0 AQ==",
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
