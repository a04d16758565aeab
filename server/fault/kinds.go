package fault

// kinds has every kind of fault, by its field's name in the message Fault.
var kinds = map[string]*Kind{
	// On the app's link.
	"unplug":       unplug,
	"reset":        reset,
	"refuse":       refuse,
	"silence":      silence,
	"half_open":    halfOpen,
	"latency":      latency,
	"bandwidth":    bandwidth,
	"split":        split,
	"merge":        merge,
	"lose_bytes":   loseBytes,
	"change_bytes": changeBytes,
	"cut_frames":   cutFrames,
	"drop_frames":  dropFrames,
	"delay_frames": delayFrames,
	"stray":        stray,
	"debug_text":   debugText,
	"inject":       inject,
	"mtu":          mtu,

	// On a node.
	"power_cut":        powerCut,
	"silent_power_cut": silentPowerCut,
	"reboot":           reboot,
	"wipe_flash":       wipeFlash,
	"clock_offset":     clockOffset,
	"full_contacts":    fullContacts,
	"contact_flood":    contactFlood,
	"backlog":          backlog,

	// On the air.
	"move":          move,
	"lower_power":   lowerPower,
	"emitter":       emitter,
	"cut_link":      cutLink,
	"weaken_link":   weakenLink,
	"partition":     partition,
	"lose_packets":  losePackets,
	"raw_packet":    rawPacket,
	"corrupt_relay": corruptRelay,
}
