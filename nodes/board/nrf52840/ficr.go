package nrf52840

// addFICR declares what the factory has written: a QIAA chip of revision 2, with its own serial number.
func addFICR(p *peripheral) {
	id := p.config.DeviceID
	for offset, value := range map[uint32]uint32{
		0x010: 4096, 0x014: FlashSize / 4096, // CODEPAGESIZE, CODESIZE
		0x060: uint32(id), 0x064: uint32(id >> 32), // DEVICEID
		0x0A0: 1, 0x0A4: uint32(id >> 16), 0x0A8: 0xFFFF_0000 | uint32(id>>48), // a random DEVICEADDR
		0x100: 0x52840, 0x104: 0x41414430, 0x108: 0x2004, // INFO.PART, VARIANT "AAD0", PACKAGE
		0x10C: RAMSize >> 10, 0x110: FlashSize >> 10,
		0x130: 8, 0x134: 3, // the family and the revision, by which drivers know their errata
	} {
		p.status(offset, value)
	}
	for offset := range uint32(temperatureCoefficients) {
		p.status(0x404+4*offset, 0xFFFF_FFFF)
	}
	for offset := uint32(0xC00); offset <= 0xC1C; offset += 4 {
		p.status(offset, 0xFFFF_FFFF) // TRNG90B is blank, so the CC310's driver takes its defaults
	}
}

// addUICR declares the user's configuration as Adafruit's bootloader leaves it. The program cannot change it here.
func addUICR(p *peripheral) {
	const resetPin, asGPIO, threeVolts3 = 18, 0xFFFF_FFFE, 0xFFFF_FFFD
	for offset, value := range map[uint32]uint32{
		0x014: 0xF4000, 0x018: 0xFE000, // the bootloader, and the parameters of the master boot record
		0x200: resetPin, 0x204: resetPin, // PSELRESET
		0x208: 0xFFFF_FFFF, 0x20C: asGPIO, 0x304: threeVolts3, // APPROTECT, NFCPINS, REGOUT0
	} {
		p.status(offset, value).write = func(uint32) { p.unmodelled("writing to UICR") }
	}
}
