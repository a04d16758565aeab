package nrf52840

// addCCRandom declares the CC310's source of entropy. It puts samples of the chip's seeded noise into the unit's
// memory, and they never fail its tests.
func addCCRandom(cc *cc310) {
	const sampleSize, samplesStored = 24, 1 << 5
	// These reset it, and choose the oscillators, their sampling, the tests, the clock and a timeout.
	cc.settings(0, 0x100, 0x10C, 0x12C, 0x130, 0x138, 0x140, 0x1C4, 0x1CC, 0x1D8)
	cc.status(0x1B8, 0) // busy
	cc.status(0x1DC, 0) // the DMA's being busy

	status := cc.status(0x104, 0)
	cc.declare(0x108, &register{write: func(bits uint32) { status.value &^= bits }})
	address, samples := cc.setting(0x1D0, 0), cc.setting(0x1D4, 0)
	cc.task(0x1C8, func() {
		noise := cc.sramAt(address.value, samples.value&0xFF*sampleSize)
		for i := range noise {
			noise[i] = byte(cc.config.Random.Uint32())
		}
		status.value |= samplesStored
		cc.request(ccRandomReady)
	})
}
