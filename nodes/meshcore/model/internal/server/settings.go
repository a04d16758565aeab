package server

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

// setting is a name for `get` and `set`. Either of its functions may be nil.
type setting struct {
	name string
	get  func(*server) string
	// set returns the reply, and saves the settings if it changed them.
	set func(s *server, value string) string
}

const (
	maxOwner       = 119
	unsupported    = "Error: unsupported"
	rebootToApply  = "OK - reboot to apply"
	noPowerControl = "ERROR: Power management not supported"
)

// settings has each name before any that it starts with.
var settings = []setting{
	{"name", func(s *server) string { return s.Prefs.Name }, (*server).setName},
	coordinate("lat", func(s *server) *float64 { return &s.Prefs.Lat }),
	coordinate("lon", func(s *server) *float64 { return &s.Prefs.Lon }),
	{
		"owner.info",
		func(s *server) string { return strings.ReplaceAll(s.prefs.Owner, "\n", "|") },
		func(s *server, v string) string {
			return put(s, &s.prefs.Owner, strings.ReplaceAll(cut(v, maxOwner), "|", "\n"))
		},
	},
	{"guest.password", func(s *server) string { return s.prefs.GuestPassword }, func(s *server, v string) string {
		return put(s, &s.prefs.GuestPassword, cut(v, mc.MaxPassword))
	}},
	toggle("allow.read.only", func(s *server) *bool { return &s.prefs.AllowReadOnly }),
	{"public.key", func(s *server) string { return fmt.Sprintf("%X", s.Self.Public[:]) }, nil},
	{"prv.key", func(s *server) string { return fmt.Sprintf("%X", s.Self.Private[:]) }, (*server).setKey},
	{"role", func(s *server) string { return s.word }, nil},

	{"radio.rxgain", func(s *server) string { return onOff(s.prefs.RxGain) }, (*server).setRxGain},
	{"radio", (*server).getRadio, (*server).setRadio},
	{"freq", func(s *server) string { return ftoa(s.Prefs.Radio.FreqMHz) }, func(s *server, v string) string {
		put(s, &s.Prefs.Radio.FreqMHz, float32(atof(v)))
		return rebootToApply
	}},
	factor("txdelay", 2, func(s *server) *float32 { return &s.Prefs.TxDelay }),
	{"tx", func(s *server) string { return itoa(s.Prefs.Power) }, func(s *server, v string) string {
		defer s.ApplyPower()
		return put(s, &s.Prefs.Power, int8(atoi(v)))
	}},
	{"af", func(s *server) string { return ftoa(s.Prefs.AirtimeFactor) }, func(s *server, v string) string {
		return put(s, &s.Prefs.AirtimeFactor, float32(atof(v)))
	}},
	{"dutycycle", (*server).dutyCycle, (*server).setDutyCycle},
	toggle("cad", func(s *server) *bool { return &s.Prefs.CAD }),
	// A simulated receiver never goes deaf, so resetting its gain control changes nothing.
	{
		"agc.reset.interval",
		func(s *server) string { return itoa(4 * int(s.prefs.AGCResetQuarters)) },
		func(s *server, v string) string {
			put(s, &s.prefs.AGCResetQuarters, byte(atoi(v)/4))
			return "OK - interval rounded to " + itoa(4*int(s.prefs.AGCResetQuarters))
		},
	},
	// A node is not told how strong a signal is until it has been received.
	{"int.thresh", func(*server) string { return "0" }, func(s *server, v string) string {
		if byte(atoi(v)) != 0 {
			return NotModelled
		}
		s.save()
		return "OK"
	}},

	{"repeat", func(s *server) string { return onOff(s.prefs.Repeat) }, func(s *server, v string) string {
		put(s, &s.prefs.Repeat, !strings.HasPrefix(v, "off"))
		return "OK - repeat is now " + strings.ToUpper(onOff(s.prefs.Repeat))
	}},
	factor("rxdelay", 20, func(s *server) *float32 { return &s.Prefs.RxDelay }),
	factor("direct.txdelay", 2, func(s *server) *float32 { return &s.Prefs.DirectTxDelay }),
	number("flood.max.advert", mc.MaxPath, "Error, max 64", func(s *server) *byte { return &s.prefs.FloodMaxAdvert }),
	number("flood.max.unscoped", mc.MaxPath, "Error, max 64", func(s *server) *byte { return &s.prefs.FloodMaxUnscoped }),
	number("flood.max", mc.MaxPath, "Error, max 64", func(s *server) *byte { return &s.prefs.FloodMax }),
	number("path.hash.mode", 2, "Error, must be 0,1, or 2", func(s *server) *byte { return &s.Prefs.PathMode }),
	number("multi.acks", 255, "", func(s *server) *byte { return &s.Prefs.MultiAcks }),
	{"loop.detect", func(s *server) string { return mc.LoopModes[s.prefs.LoopDetect] }, (*server).setLoopDetect},
	{"advert.interval", func(s *server) string { return itoa(s.prefs.AdvertMinutes) }, (*server).setAdvertInterval},
	{
		"flood.advert.interval",
		func(s *server) string { return itoa(s.prefs.FloodAdvertHours) },
		(*server).setFloodAdvertInterval,
	},
}

// The tables of `get` and `set` start with what only some boards have, and this one lacks.
var (
	getters = slices.Concat([]command{
		{"radio.fem.rxgain", 0, says(unsupported)},
		{"radio.fem.txgain", 0, says(unsupported)},
		{"adc.multiplier", 0, says(unsupported)},
		{"bootloader.ver", 0, says("> unknown")},
		{"pwrmgt.support", 0, says("> unsupported")},
		{"pwrmgt.source", 0, says(noPowerControl)},
		{"pwrmgt.bootmv", 0, says(noPowerControl)},
		{"pwrmgt.bootreason", 0, says("> Reset: Not available; Shutdown: Not available")},
		{"extra.sf", 0, says("No extra SF configured")},
		{"bridge.type", 0, says("> none")},
		{"bridge.", 0, says(NotModelled)},
	}, commandsOf(settings, setting.getter))

	setters = slices.Concat([]command{
		{"radio.fem.rxgain ", 0, says(unsupported)},
		{"radio.fem.txgain ", 0, says(unsupported)},
		{"adc.multiplier ", 0, says(unsupported)},
		{"extra.sf ", 0, says(NotModelled)},
		{"bridge.", 0, says(NotModelled)},
	}, commandsOf(settings, setting.setter))
)

// The exceptions to how a setting's name is matched.
var (
	getFlags = map[string]flags{"prv.key": local, "tx": word}
	setFlags = map[string]flags{"freq": local}
)

func (t setting) getter() (command, bool) {
	return command{t.name, getFlags[t.name], func(s *server, _ input) string { return "> " + t.get(s) }}, t.get != nil
}

func (t setting) setter() (command, bool) {
	return command{
		t.name + " ",
		setFlags[t.name],
		func(s *server, in input) string { return t.set(s, in.args) },
	}, t.set != nil
}

func commandsOf(settings []setting, as func(setting) (command, bool)) (table []command) {
	for _, t := range settings {
		if c, has := as(t); has {
			table = append(table, c)
		}
	}
	return table
}

func (s *server) get(in input) string {
	if reply, known := s.dispatch(getters, in.args, in.stamp); known {
		return reply
	}
	return "??: " + in.args
}

func (s *server) set(in input) string {
	if reply, known := s.dispatch(setters, in.args, in.stamp); known {
		return reply
	}
	return "unknown config: " + cut(in.args, 142)
}

// put changes a setting, saves it, and returns the usual reply.
func put[T any](s *server, field *T, value T) string {
	*field = value
	s.save()
	return "OK"
}

func toggle(name string, field func(*server) *bool) setting {
	return setting{name, func(s *server) string { return onOff(*field(s)) }, func(s *server, v string) string {
		return put(s, field(s), strings.HasPrefix(v, "on"))
	}}
}

// number is a setting of one byte. A larger value wraps round before it is checked.
func number(name string, most byte, refusal string, field func(*server) *byte) setting {
	return setting{name, func(s *server) string { return itoa(*field(s)) }, func(s *server, v string) string {
		if value := byte(atoi(v)); value <= most {
			return put(s, field(s), value)
		}
		return refusal
	}}
}

func factor(name string, most int, field func(*server) *float32) setting {
	return setting{name, func(s *server) string { return ftoa(*field(s)) }, func(s *server, v string) string {
		if value := float32(atof(v)); value >= 0 && value <= float32(most) {
			return put(s, field(s), value)
		}
		return "Error, must be 0-" + strconv.Itoa(most)
	}}
}

func coordinate(name string, field func(*server) *float64) setting {
	return setting{name, func(s *server) string { return ftoa(float32(*field(s))) }, func(s *server, v string) string {
		return put(s, field(s), atof(v))
	}}
}

func (s *server) setName(name string) string {
	if strings.ContainsAny(name, `[]\:,?*`) {
		return "Error, bad chars"
	}
	return put(s, &s.Prefs.Name, cut(name, mc.MaxName))
}

func (s *server) setKey(digits string) string {
	var private [64]byte
	key, _ := parseHex(digits, len(private))
	whole := copy(private[:], key) == len(private)
	id := mc.IdentityFromPrivate(private)
	if !whole || id.Check() != nil {
		return "Error, bad key"
	}
	s.SaveIdentity(id)
	return fmt.Sprintf("OK, reboot to apply! New pubkey: %X", id.Public[:])
}

// setRxGain cannot turn the boost off, as the fixture's noise figure alone decides how well a node hears.
func (s *server) setRxGain(value string) string {
	on := strings.HasPrefix(value, "on")
	switch {
	case s.sensor != nil: // it keeps the setting, and never applies it
		put(s, &s.prefs.RxGain, on)
		return unsupported
	case !on:
		return NotModelled
	}
	return put(s, &s.prefs.RxGain, on)
}

func (s *server) getRadio() string {
	r := s.Prefs.Radio
	bandwidth := strconv.FormatFloat(float64(int(float32(r.BandwidthKHz*1000)+0.5))/1000, 'f', -1, 64)
	return ftoa(r.FreqMHz) + "," + bandwidth + "," + itoa(r.SF) + "," + itoa(r.CR)
}

func (s *server) setRadio(value string) string {
	radio, _ := parseRadio(value)
	if !radio.Valid() {
		return "Error, invalid radio params"
	}
	s.Prefs.Radio = radio
	s.saveAsIs()
	return rebootToApply
}

// dutyCycle rounds the tenths without a carry, so 9.99 reads "9.10%", as from the firmware.
func (s *server) dutyCycle() string {
	percent := 100 / (s.Prefs.AirtimeFactor + 1)
	whole := core.Truncate(float64(percent))
	return fmt.Sprintf("%d.%d%%", whole, core.Truncate(float64(float32((percent-float32(whole))*10)+0.5)))
}

func (s *server) setDutyCycle(value string) string {
	percent := float32(atof(value))
	if percent < 1 || percent > 100 {
		return "ERROR: dutycycle must be 1-100"
	}
	put(s, &s.Prefs.AirtimeFactor, 100/percent-1)
	return "OK - " + s.dutyCycle()
}

func (s *server) setLoopDetect(value string) string {
	mode := slices.IndexFunc(mc.LoopModes, func(mode string) bool { return strings.HasPrefix(value, mode) })
	if mode < 0 {
		return "Error, must be: off, minimal, moderate, or strict"
	}
	return put(s, &s.prefs.LoopDetect, byte(mode))
}

func (s *server) setAdvertInterval(value string) string {
	minutes := digits(value)
	if minutes != 0 && minutes < leastAdvertMinutes || minutes > 240 {
		return "Error: interval range is 60-240 minutes"
	}
	defer s.restartLocalAdvert()
	return put(s, &s.prefs.AdvertMinutes, byte(minutes&^1))
}

func (s *server) setFloodAdvertInterval(value string) string {
	hours := digits(value)
	if hours != 0 && hours < 3 || hours > 168 {
		return "Error: interval range is 3-168 hours"
	}
	defer s.restartFloodAdvert()
	return put(s, &s.prefs.FloodAdvertHours, byte(hours))
}
