package nrf52840

// addErrata declares the registers that no manual describes, and that Nordic's drivers use to work around the chip's
// errata. The model does not have those faults, so the registers only hold what is written to them.
func addErrata(c *Chip) {
	for _, address := range []uint32{
		0x4000_0E00,              // 198: SPIM3 sends corrupted data
		0x4002_F004,              // 195: SPIM3 draws current after it is disabled
		0x4002_7800, 0x4002_7804, // 166: USBD's isochronous double buffering
		0x4006_EC00, 0x4006_EC14, 0x4006_ED14, // 171 and 187: USBD does not become ready
	} {
		c.add(address&^(peripheralSize-1)).setting(address%peripheralSize, 0)
	}
	// The ROM table's part and revision, which older drivers read in place of FICR's.
	romTable := c.add(0xF000_0000)
	for offset, value := range map[uint32]uint32{0xFE0: 0x08, 0xFE4: 0x40, 0xFE8: 0x3C, 0xFEC: 0x00} {
		romTable.status(offset, value)
	}
}
