package nrf52840

// addPWM declares a pulse-width modulator as far as Arduino's core sets it up at every start. It cannot be started.
func addPWM(p *peripheral) {
	p.setting(0x500, 0)                                  // ENABLE
	p.settings(disconnected, 0x560, 0x564, 0x568, 0x56C) // PSEL.OUT
}
