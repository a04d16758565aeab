package wire

import (
	"cmp"
	"math"

	"github.com/meshbenchd/meshbench/engine/rf"
	mt "github.com/meshbenchd/meshbench/proto/meshbench/meshtastic/v1"
)

// Modem is what a preset stands for.
type Modem struct {
	// Name is also that of a channel which has none.
	Name      string
	Bandwidth rf.Hz
	SF, CR    int
}

// Presets are those of firmware 2.7.
var Presets = map[mt.Preset]Modem{
	mt.Preset_PRESET_SHORT_TURBO:   {"ShortTurbo", 500e3, 7, 5},
	mt.Preset_PRESET_SHORT_FAST:    {"ShortFast", 250e3, 7, 5},
	mt.Preset_PRESET_SHORT_SLOW:    {"ShortSlow", 250e3, 8, 5},
	mt.Preset_PRESET_MEDIUM_FAST:   {"MediumFast", 250e3, 9, 5},
	mt.Preset_PRESET_MEDIUM_SLOW:   {"MediumSlow", 250e3, 10, 5},
	mt.Preset_PRESET_LONG_TURBO:    {"LongTurbo", 500e3, 11, 8},
	mt.Preset_PRESET_LONG_FAST:     {"LongFast", 250e3, 11, 5},
	mt.Preset_PRESET_LONG_MODERATE: {"LongMod", 125e3, 11, 8},
	mt.Preset_PRESET_LONG_SLOW:     {"LongSlow", 125e3, 12, 8},
}

// Custom is the name of a channel that has none, on a radio that uses no preset.
const Custom = "Custom"

// Band is the rules of a region.
type Band struct {
	Start, End  rf.Hz
	DutyPercent float64
	MaxPower    rf.DBm
}

// Bands are the regions below 1 GHz.
var Bands = map[mt.Region]Band{
	mt.Region_REGION_US:      {902e6, 928e6, 100, 30},
	mt.Region_REGION_EU_433:  {433e6, 434e6, 10, 10},
	mt.Region_REGION_EU_868:  {869.4e6, 869.65e6, 10, 27},
	mt.Region_REGION_CN:      {470e6, 510e6, 100, 19},
	mt.Region_REGION_JP:      {920.5e6, 923.5e6, 100, 13},
	mt.Region_REGION_ANZ:     {915e6, 928e6, 100, 30},
	mt.Region_REGION_KR:      {920e6, 923e6, 100, 23},
	mt.Region_REGION_TW:      {920e6, 925e6, 100, 27},
	mt.Region_REGION_RU:      {868.7e6, 869.2e6, 100, 20},
	mt.Region_REGION_IN:      {865e6, 867e6, 100, 30},
	mt.Region_REGION_NZ_865:  {864e6, 868e6, 100, 36},
	mt.Region_REGION_TH:      {920e6, 925e6, 10, 27},
	mt.Region_REGION_UA_433:  {433e6, 434.7e6, 10, 10},
	mt.Region_REGION_UA_868:  {868e6, 868.6e6, 1, 14},
	mt.Region_REGION_MY_433:  {433e6, 435e6, 100, 20},
	mt.Region_REGION_MY_919:  {919e6, 924e6, 100, 27},
	mt.Region_REGION_SG_923:  {917e6, 925e6, 100, 20},
	mt.Region_REGION_PH_433:  {433e6, 434.7e6, 100, 10},
	mt.Region_REGION_PH_868:  {868e6, 869.4e6, 100, 14},
	mt.Region_REGION_PH_915:  {915e6, 918e6, 100, 24},
	mt.Region_REGION_ANZ_433: {433.05e6, 434.79e6, 100, 14},
	mt.Region_REGION_KZ_433:  {433.075e6, 434.775e6, 100, 10},
	mt.Region_REGION_KZ_863:  {863e6, 868e6, 100, 30},
	mt.Region_REGION_NP_865:  {865e6, 868e6, 100, 30},
	mt.Region_REGION_BR_902:  {902e6, 907.5e6, 100, 30},
}

// BandOf returns a region's rules. A node without a known region listens in the US band.
func BandOf(r mt.Region) Band { return cmp.Or(Bands[r], Bands[mt.Region_REGION_US]) }

// ModemOf returns the modem that settings ask for. Like the firmware, it takes LongFast in place of
// one that does not exist or does not fit the band.
func ModemOf(lora *mt.LoRaConfig) Modem {
	m := Presets[lora.GetModemPreset()]
	if cr := int(lora.GetCodingRate()); cr >= 5 && cr <= 8 {
		m.CR = cr // even a preset gives way to it
	}
	if !lora.GetUsePreset() {
		m = Modem{Custom, rf.Hz(lora.GetBandwidth()) * 1e3, int(lora.GetSpreadFactor()), int(lora.GetCodingRate())}
		// The setting is in whole kilohertz.
		m.Bandwidth = cmp.Or(map[rf.Hz]rf.Hz{31e3: 31250, 62e3: 62500}[m.Bandwidth], m.Bandwidth)
	}
	band := BandOf(lora.GetRegion())
	if !(rf.Radio{Freq: band.Start, Bandwidth: m.Bandwidth, SF: m.SF, CR: m.CR}).Valid() ||
		m.Bandwidth > band.End-band.Start {
		return Presets[mt.Preset_PRESET_LONG_FAST]
	}
	return m
}

// PresetName returns the name of a channel that has none.
func PresetName(lora *mt.LoRaConfig) string { return ModemOf(lora).Name }

// Radio returns what the chip is set to. The primary channel's name picks the frequency slot, unless
// the settings do.
func Radio(lora *mt.LoRaConfig, primary string) rf.Radio {
	m, band := ModemOf(lora), BandOf(lora.GetRegion())
	slot := lora.GetChannelNum() - 1
	if lora.GetChannelNum() == 0 {
		slot = djb2(cmp.Or(primary, m.Name))
	}
	slots := (band.End - band.Start) / m.Bandwidth
	freq := band.Start + m.Bandwidth/2 + rf.Hz(slot)%slots*m.Bandwidth
	freq = cmp.Or(megahertz(lora.GetOverrideFrequency()), freq) + megahertz(lora.GetFrequencyOffset())
	return rf.Radio{Freq: freq, Bandwidth: m.Bandwidth, SF: m.SF, CR: m.CR, Preamble: 16, SyncWord: 0x2B}
}

// megahertz rounds to 100 Hz, which is all that a float32 holds of such a frequency.
// What no chip can tune to counts as not set.
func megahertz(f float32) rf.Hz {
	if !(math.Abs(float64(f)) < 1e4) {
		return 0
	}
	return rf.Hz(math.Round(float64(f)*1e4)) * 100
}

// Power returns the transmit power, which the region caps.
func Power(lora *mt.LoRaConfig) rf.DBm {
	limit := BandOf(lora.GetRegion()).MaxPower
	return min(cmp.Or(rf.DBm(lora.GetTxPower()), limit), limit)
}

func djb2(s string) uint32 {
	hash := uint32(5381)
	for _, c := range []byte(s) {
		hash = hash*33 + uint32(c)
	}
	return hash
}
