package rf

// Link is one radio's signal at another, on a quiet channel. It is the one answer to whether a node hears another.
type Link struct {
	Sender Radio
	Power  DBm
	// Loss is from radio to radio, antennas included.
	Loss DB
	// Fading is the standard deviation of the loss from packet to packet.
	Fading   DB
	Receiver Radio
	// Noise is the receiver's.
	Noise DBm
}

// RSSI returns the mean power that arrives.
func (l Link) RSSI() DBm { return l.Power.Plus(-l.Loss) }

// SNR returns how far that is above the noise.
func (l Link) SNR() DB { return l.RSSI().Over(l.Noise) }

// Margin returns how far the SNR is above the floor.
func (l Link) Margin() DB { return l.SNR() - l.Sender.Floor() }

// Tuned reports whether the two radios' settings match.
func (l Link) Tuned() bool { return l.Receiver.Hears(l.Sender) }

// StrongEnough reports whether at least half of the packets get across if they do.
func (l Link) StrongEnough() bool { return l.Sender.Decodes(l.SNR()) }

// Heard reports whether at least half of the packets get across.
func (l Link) Heard() bool { return l.Tuned() && l.StrongEnough() }

// Delivery returns the chance that a packet of TypicalSize gets across.
func (l Link) Delivery() float64 {
	if !l.Tuned() {
		return 0
	}
	return l.Sender.Delivery(TypicalSize, l.SNR(), l.Fading)
}
