package companion

import (
	"slices"

	"github.com/meshbenchd/meshbench/nodes/meshcore/model/internal/core"
	mc "github.com/meshbenchd/meshbench/nodes/meshcore/wire"
)

func (c *companion) setName(r *request) reply {
	c.Prefs.Name = r.Text(min(r.left(), mc.MaxName))
	return c.saved()
}

func (c *companion) setPosition(r *request) reply {
	p := r.Position()
	if p.Lat < -90e6 || p.Lat > 90e6 || p.Lon < -180e6 || p.Lon > 180e6 {
		return refuse(mc.ErrIllegalArg)
	}
	c.Prefs.Lat, c.Prefs.Lon = float64(p.Lat)/1e6, float64(p.Lon)/1e6
	return c.saved()
}

// repeatFrequencies are those on which a companion may relay, in kHz.
var repeatFrequencies = []uint32{433000, 869495, 918000}

func (c *companion) setRadio(r *request) reply {
	params := r.RadioParams()
	radio := core.Radio{
		FreqMHz: float32(
			params.FreqKHz,
		) / 1000,
		BandwidthKHz: float32(params.BandwidthHz) / 1000,
		SF:           params.SF,
		CR:           params.CR,
	}
	var repeat byte
	r.optional(&repeat)
	if !radio.Valid() || repeat != 0 && !slices.Contains(repeatFrequencies, params.FreqKHz) {
		return refuse(mc.ErrIllegalArg)
	}
	c.Prefs.Radio, c.prefs.Repeat = radio, repeat != 0
	c.Tune(radio)
	return c.saved()
}

func (*companion) getRepeatFrequencies(*request) reply {
	b := mc.RespAllowedRepeatFreq.Frame()
	for _, freq := range repeatFrequencies {
		b = core.Uint32s(b, freq, freq) // a range
	}
	return b
}

func (c *companion) setPower(r *request) reply {
	power := int8(r.U8())
	if power < core.MinPower || power > core.MaxPower {
		return refuse(mc.ErrIllegalArg)
	}
	c.Prefs.Power = power
	c.ApplyPower()
	return c.saved()
}

func (c *companion) getTuning(*request) reply {
	return core.Uint32s(mc.RespTuningParams.Frame(), thousandths(c.Prefs.RxDelay), thousandths(c.Prefs.AirtimeFactor))
}

func (c *companion) setTuning(r *request) reply {
	c.Prefs.RxDelay, c.Prefs.AirtimeFactor = float32(r.U32())/1000, float32(r.U32())/1000
	return c.saved()
}

func (c *companion) setOther(r *request) reply {
	c.prefs.ManualAdd = r.U8()
	r.optional(&c.prefs.TelemetryModes)
	r.optional(&c.prefs.LocationPolicy)
	r.optional(&c.Prefs.MultiAcks)
	c.prefs.TelemetryModes &= 0x3F
	return c.saved()
}

func (c *companion) setPIN(r *request) reply {
	pin := r.U32()
	if pin != 0 && (pin < 100000 || pin > 999999) {
		return refuse(mc.ErrIllegalArg)
	}
	c.prefs.PIN = pin
	return c.saved()
}

func (c *companion) setPathMode(r *request) reply {
	reserved, mode := r.U8(), r.U8()
	switch {
	case reserved != 0:
		return unsupported
	case mode > 2:
		return refuse(mc.ErrIllegalArg)
	}
	c.Prefs.PathMode = mode
	return c.saved()
}

func (c *companion) getAutoAdd(*request) reply {
	return reply{byte(mc.RespAutoAddConfig), c.prefs.AutoAdd, c.prefs.AutoAddMaxHops}
}

func (c *companion) setAutoAdd(r *request) reply {
	c.prefs.AutoAdd = r.U8()
	r.optional(&c.prefs.AutoAddMaxHops)
	c.prefs.AutoAddMaxHops = min(c.prefs.AutoAddMaxHops, mc.MaxPath)
	return c.saved()
}

func (c *companion) setScope(r *request) reply {
	const byKey, none = 0, 1
	switch r.U8() {
	case byKey:
		c.scope, c.unscoped = mc.RegionKey{}, false
		if r.left() >= len(c.scope) {
			copy(c.scope[:], r.rest())
		}
	case none:
		c.unscoped = true
	default:
		return unsupported
	}
	return ok
}

func (c *companion) getDefaultScope(*request) reply {
	return c.prefs.Scope.Encode(byte(mc.RespDefaultFloodScope))
}

func (c *companion) setDefaultScope(r *request) reply {
	scope := mc.ParseScope(r.frame)
	given := r.left() >= mc.MaxRegionName+1+len(scope.Key)
	if given && (scope.Name == "" || len(scope.Name) > mc.MaxRegionName) {
		return refuse(mc.ErrIllegalArg)
	}
	c.prefs.Scope = scope
	return c.saved()
}
