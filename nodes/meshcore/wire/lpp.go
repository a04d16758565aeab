package wire

// LPPType is a kind of reading in Cayenne LPP, the format of telemetry.
type LPPType byte

// The types that nodes report of themselves.
const (
	LPPTemperature LPPType = 103
	LPPHumidity    LPPType = 104
	LPPPressure    LPPType = 115
	LPPVoltage     LPPType = 116
	LPPPosition    LPPType = 136
)

// LPPSelf is the channel of a node's own battery and chip.
const LPPSelf = 1

// lppField is one big-endian number of a reading.
type lppField struct {
	name   string
	size   int
	scale  float64
	signed bool
}

var lppFields = map[LPPType][]lppField{
	0:              {{"digital_input", 1, 1, false}},
	1:              {{"digital_output", 1, 1, false}},
	2:              {{"analog_input", 2, 100, true}},
	3:              {{"analog_output", 2, 100, true}},
	100:            {{"generic", 4, 1, false}},
	101:            {{"luminosity_lux", 2, 1, false}},
	102:            {{"presence", 1, 1, false}},
	LPPTemperature: {{"temperature_c", 2, 10, true}},
	LPPHumidity:    {{"humidity_percent", 1, 2, false}},
	113: {
		{"acceleration_x_g", 2, 1000, true},
		{"acceleration_y_g", 2, 1000, true},
		{"acceleration_z_g", 2, 1000, true},
	},
	LPPPressure: {{"pressure_hpa", 2, 10, false}},
	LPPVoltage:  {{"voltage_v", 2, 100, false}},
	117:         {{"current_a", 2, 1000, true}},
	118:         {{"frequency_hz", 4, 1, false}},
	120:         {{"percent", 1, 1, false}},
	121:         {{"altitude_m", 2, 1, true}},
	125:         {{"concentration_ppm", 2, 1, false}},
	128:         {{"power_w", 2, 1, false}},
	130:         {{"distance_m", 4, 1000, false}},
	131:         {{"energy_kwh", 4, 1000, false}},
	132:         {{"direction_deg", 2, 1, false}},
	133:         {{"unix_time", 4, 1, false}},
	134:         {{"rotation_x_dps", 2, 100, true}, {"rotation_y_dps", 2, 100, true}, {"rotation_z_dps", 2, 100, true}},
	135:         {{"red", 1, 1, false}, {"green", 1, 1, false}, {"blue", 1, 1, false}},
	LPPPosition: {{"lat", 3, 10000, true}, {"lon", 3, 10000, true}, {"altitude_m", 3, 100, true}},
	142:         {{"switch", 1, 1, false}},
}

// Reading is one number of some telemetry.
type Reading struct {
	Channel byte
	Type    LPPType
	// Name ends with the unit, as in "temperature_c".
	Name  string
	Value float64
}

// AppendLPP appends a reading of a known type, with one value for each of its numbers.
// It scales in single precision and rounds toward zero, as the firmware does.
func AppendLPP(b []byte, channel byte, t LPPType, values ...float64) []byte {
	b = append(b, channel, byte(t))
	for i, field := range lppFields[t] {
		raw := int64(float32(values[i]) * float32(field.scale))
		for shift := 8 * (field.size - 1); shift >= 0; shift -= 8 {
			b = append(b, byte(raw>>shift))
		}
	}
	return b
}

// ParseLPP returns the readings up to the padding, or to the first that is cut short or of an unknown type.
func ParseLPP(data []byte) []Reading {
	var readings []Reading
	for r := NewReader(data); ; {
		channel, t, whole := r.U8(), LPPType(r.U8()), len(readings)
		for _, field := range lppFields[t] {
			readings = append(readings, Reading{channel, t, field.name, field.read(r)})
		}
		if channel == 0 || len(readings) == whole || !r.OK() {
			return readings[:whole]
		}
	}
}

func (f lppField) read(r *Reader) float64 {
	var raw int64
	for _, b := range r.Bytes(f.size) {
		raw = raw<<8 | int64(b)
	}
	if unused := 64 - 8*f.size; f.signed {
		raw = raw << unused >> unused
	}
	return float64(raw) / f.scale
}
