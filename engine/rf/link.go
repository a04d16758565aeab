package rf

// Link is one radio's signal at another, on a quiet channel. It is the one answer to whether a node hears another.
type Link struct {
	Sender Radio
	Power  DBm
	// Loss is from radio to radio, antennas included.
	Loss     DB
	Receiver Radio
	// Noise is the receiver's.
	Noise DBm
}

// RSSI returns the power that arrives.
func (l Link) RSSI() DBm { return l.Power.Plus(-l.Loss) }

// SNR returns how far that is above the noise.
func (l Link) SNR() DB { return l.RSSI().Over(l.Noise) }

// Margin returns how far the SNR is above the lowest that can be decoded.
func (l Link) Margin() DB { return l.SNR() - l.Sender.Floor() }

// Tuned reports whether the two radios' settings match.
func (l Link) Tuned() bool { return l.Receiver.Hears(l.Sender) }

// StrongEnough reports whether the signal can be decoded if they do.
func (l Link) StrongEnough() bool { return l.Sender.Decodes(l.SNR()) }

// Heard reports whether a packet gets across.
func (l Link) Heard() bool { return l.Tuned() && l.StrongEnough() }
