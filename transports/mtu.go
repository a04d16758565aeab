package transports

// Limited is an Endpoint whose link carries frames of a limited size, as BLE does.
type Limited interface {
	// LimitMTU cuts notifications as a link with that ATT MTU would, from the next one on.
	// Zero leaves only the link's own limit.
	LimitMTU(mtu int)
	// CutFrames returns how many frames have been too long for the MTU. Each is also a Handler.Warn.
	CutFrames() uint64
}
