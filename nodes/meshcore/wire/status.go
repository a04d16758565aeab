package wire

// ParseStatus returns the figures that the answer to a status request starts with, after its tag.
// Repeaters and rooms have these in common.
func ParseStatus(data []byte) ([]Reading, bool) {
	r := NewReader(data)
	readings := []Reading{
		{Name: "battery_v", Value: float64(r.U16()) / 1000},
		{Name: "queued_packets", Value: float64(r.U16())},
		{Name: "noise_floor_dbm", Value: float64(int16(r.U16()))},
		{Name: "last_rssi_dbm", Value: float64(int16(r.U16()))},
	}
	for _, name := range []string{
		"packets_received", "packets_sent", "airtime_s", "uptime_s",
		"floods_sent", "direct_sent", "floods_received", "direct_received",
	} {
		readings = append(readings, Reading{Name: name, Value: float64(r.U32())})
	}
	return readings, r.OK()
}
